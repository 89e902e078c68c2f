#include "base/error.hpp"

#include <system_error>

#include "base/interrupt.hpp"

namespace lanewise {

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const Interrupted& interrupted) {
    return fault("interrupted{}", interrupted.whereabouts);
  } catch (const std::bad_alloc&) {
    return bad_input("this computer has not got enough memory for the job");
  } catch (const std::system_error& error) {
    return {Status::BadInput, error.what()};
  } catch (const std::exception& error) {
    return unsupported("internal error, which is a bug in lanewise: {}", error.what());
  }
}

}  // namespace lanewise
