#include "sim/amdgpu/host_services.hpp"

#include <cstddef>
#include <cstring>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sim/machine/device_printf.hpp"

namespace lanewise::sim::amd {
namespace {

constexpr u64 kPackets = 1024;
constexpr u32 kPrintfService = 2;

struct PacketHeader {
  u64 next;
  u64 lanes;
  u32 service;
  u32 waiting;
};

/// A stack entry is a packet's index, with a tag above it that keeps it from being 0.
struct HostcallLayout {
  u64 headers_address;
  u64 payloads_address;
  u64 doorbell_address;
  u64 free_stack;
  u64 ready_stack;
  u64 index_mask;
  struct Signal {
    u64 kind;
    u64 value;
    u64 mailbox_address;  ///< unless this is 0, a wave that signals also sends an interrupt
    u64 mailbox;
  } doorbell;
  std::array<PacketHeader, kPackets> headers;
  std::array<std::array<std::array<u64, 8>, 64>, kPackets> payloads;
};

struct PrintfHeader {
  u32 used;
  u32 size;
};

}  // namespace

Hostcall::Hostcall(memory::Arena& arena) : buffer_(&arena.allocate("the hostcall buffer", sizeof(HostcallLayout))) {
  auto& layout = *reinterpret_cast<HostcallLayout*>(buffer_->host);
  layout.headers_address = address() + offsetof(HostcallLayout, headers);
  layout.payloads_address = address() + offsetof(HostcallLayout, payloads);
  layout.doorbell_address = address() + offsetof(HostcallLayout, doorbell);
  layout.doorbell.mailbox_address = layout.doorbell_address + offsetof(HostcallLayout::Signal, mailbox);
  layout.index_mask = kPackets - 1;
  for (u64 index = 0; index < kPackets; ++index)
    layout.headers[index].next = std::exchange(layout.free_stack, kPackets + index);
}

void Hostcall::serve(std::string& printed) {
  auto& layout = *reinterpret_cast<HostcallLayout*>(buffer_->host);
  u64 entry = std::exchange(layout.ready_stack, 0);
  for (u64 served = 0; entry != 0 && served < kPackets; ++served) {
    PacketHeader& header = layout.headers[entry % kPackets];
    if (header.service != kPrintfService)
      throw unsupported("asks for host service {}; only printf is modelled", header.service);
    for (unsigned lane = 0; lane < 64; ++lane) {
      if (bit(header.lanes, lane)) serve_lane(layout.payloads[entry % kPackets][lane], printed);
    }
    header.waiting = 0;
    entry = header.next;
  }
}

/// The first word says whether this starts (bit 0) or ends (bit 1) a message, how many words follow (7:5), and
/// which message it is (63:8).
void Hostcall::serve_lane(std::span<u64, 8> payload, std::string& printed) {
  const u64 descriptor = payload[0];
  const u64 id = bit(descriptor, 0) ? next_message_++ : descriptor >> 8;
  payload[0] = (id << 8) | (descriptor & 0xfe);
  std::vector<u64>& words = messages_[id];
  words.insert(words.end(), payload.begin() + 1, payload.begin() + 1 + field(descriptor, 7, 5));
  if (!bit(descriptor, 1)) return;
  PackedArguments arguments({reinterpret_cast<const u8*>(words.data()), words.size() * 8});
  arguments.next_number(8);  // stdout or stderr
  const std::string format = arguments.next_string(~u64{0});
  const std::string text = format_printf(format, arguments);
  add_output(printed, text);
  payload[0] = text.size();
  messages_.erase(id);
}

PrintfBuffer::PrintfBuffer(memory::Arena& arena) : buffer_(&arena.allocate("the printf buffer", kMostPrinted)) {
  reinterpret_cast<PrintfHeader*>(buffer_->host)->size = kMostPrinted;
}

void PrintfBuffer::drain(std::span<const std::string> formats, std::string& printed) const {
  // A constant format stands in the metadata as "0:0:HASH,FORMAT".
  std::map<u64, std::string> by_hash;
  for (const std::string& entry : formats) {
    const size_t comma = entry.find(',');
    if (!entry.starts_with("0:0:") || comma == std::string::npos) continue;
    by_hash[parse_unsigned("0x" + entry.substr(4, comma - 4)).value_or(0)] = entry.substr(comma + 1);
  }
  const u32 used = reinterpret_cast<const PrintfHeader*>(buffer_->host)->used;
  if (used != 0 && by_hash.size() < formats.size() && !formats[0].starts_with("0:0:"))
    throw unsupported("OpenCL's printf is not modelled");
  std::span<const u8> frames = buffer_->bytes().subspan(sizeof(PrintfHeader));
  frames = frames.first(std::min<u64>(used, frames.size()));
  while (frames.size() >= 4) {
    // Bit 1 says that the format is constant, and bits 31:2 are the frame's size.
    u32 control = 0;
    std::memcpy(&control, frames.data(), sizeof control);
    const u32 size = control >> 2;
    if (size < 4 || size > frames.size()) break;  // a fault came before the frame was written
    PackedArguments arguments(frames.subspan(4, size - 4));
    const std::string format = bit(control, 1) ? by_hash[arguments.next_number(8)] : arguments.next_string(~u64{0});
    add_output(printed, format_printf(format, arguments));
    frames = frames.subspan(size);
  }
  constexpr u32 kLargestFrame = 1 << 16;
  if (used > kMostPrinted - kLargestFrame)
    throw fault("the kernel filled the printf buffer of {} MiB", kMostPrinted >> 20);
}

}  // namespace lanewise::sim::amd
