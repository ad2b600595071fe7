#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "launch/descriptor.h"

namespace riffle {

/// A TCP connection. Only Connect and Receive wait.
class Socket {
 public:
  explicit Socket(Descriptor socket) : socket_(std::move(socket)) {}

  /// The connection ends by itself once the other machine has not answered for `patience`.
  static std::optional<Socket> Connect(const std::string& host, const std::string& port,
                                       std::chrono::seconds patience);

  int descriptor() const { return socket_.get(); }

  /// For a few bytes. A failure shows in Receive.
  void Send(std::string_view bytes) const;

  /// What arrives within `patience`, or nothing at all once the connection has ended.
  std::optional<std::string> Receive(std::chrono::milliseconds patience) const;

 private:
  Descriptor socket_;
};

/// Listens on a port that the system chooses.
class Listener {
 public:
  /// With `is_local`, other machines cannot connect.
  explicit Listener(bool is_local);

  int descriptor() const { return socket_.get(); }

  /// "HOST PORT"
  const std::string& address() const { return address_; }

  /// Nothing if nobody is waiting.
  std::optional<Socket> Accept() const;

 private:
  Descriptor socket_;
  std::string address_;
};

}  // namespace riffle
