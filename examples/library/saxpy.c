/* saxpy_c ../saxpy.cl */
#include <lanewise/lanewise.h>
#include <stdio.h>

int main(int count, char** words) {
  const float a = 2, x[] = {1, 2, 3, 4};
  float y[] = {10, 20, 30, 40};
  const uint32_t n = 4;
  const lanewise_argument arguments[] = {{LANEWISE_VALUE, &a, sizeof a},
                                         {LANEWISE_READ_ONLY, x, sizeof x},
                                         {LANEWISE_BUFFER, y, sizeof y},
                                         {LANEWISE_VALUE, &n, sizeof n}};
  lanewise_launch_info launch = {.grid = {1}, .block = {32}, .arguments = arguments, .argument_count = 4};

  lanewise_simulator* simulator = lanewise_create();
  lanewise_status status = lanewise_load_file(simulator, count > 1 ? words[1] : "saxpy.cl", &launch.module);
  if (status == LANEWISE_OK) status = lanewise_launch(simulator, &launch);
  if (status == LANEWISE_OK) {
    printf("%g %g %g %g\n", y[0], y[1], y[2], y[3]);
  } else {
    fprintf(stderr, "%s\n", lanewise_message(simulator));
  }
  lanewise_destroy(simulator);
  return (int)status;
}
