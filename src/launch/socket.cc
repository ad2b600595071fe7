#include "launch/socket.h"

#include <array>
#include <memory>

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/error.h"
#include "base/machine.h"

namespace riffle {
namespace {

Descriptor NewSocket(int flags) {
  return {socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | flags, 0), "a socket"};
}

void SetOption(const Descriptor& socket, int level, int name, int value) {
  setsockopt(socket.get(), level, name, &value, sizeof(value));
}

}  // namespace

std::optional<Socket> Socket::Connect(const std::string& host, const std::string& port,
                                      std::chrono::seconds patience) {
  const addrinfo wanted{.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), port.c_str(), &wanted, &found) != 0) return std::nullopt;
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    Descriptor socket = NewSocket(0);
    // The other kernel answers these probes even while its process is suspended.
    SetOption(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
    SetOption(socket, IPPROTO_TCP, TCP_KEEPIDLE, 2);
    SetOption(socket, IPPROTO_TCP, TCP_KEEPINTVL, 2);
    SetOption(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, std::chrono::milliseconds(patience).count());
    SetOption(socket, IPPROTO_TCP, TCP_NODELAY, 1);
    if (connect(socket.get(), address->ai_addr, address->ai_addrlen) == 0) {
      return Socket(std::move(socket));
    }
  }
  return std::nullopt;
}

void Socket::Send(std::string_view bytes) const {
  send(descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

std::optional<std::string> Socket::Receive(std::chrono::milliseconds patience) const {
  pollfd event{.fd = descriptor(), .events = POLLIN};
  if (poll(&event, 1, static_cast<int>(patience.count())) <= 0) return "";
  std::array<char, 1024> bytes{};
  const ssize_t count = recv(descriptor(), bytes.data(), bytes.size(), MSG_DONTWAIT);
  if (count > 0) return std::string(bytes.data(), count);
  return count < 0 && (errno == EAGAIN || errno == EINTR) ? std::optional<std::string>("")
                                                          : std::nullopt;
}

Listener::Listener(bool is_local) : socket_(NewSocket(SOCK_NONBLOCK)) {
  sockaddr_in address{.sin_family = AF_INET,
                      .sin_addr = {htonl(is_local ? INADDR_LOOPBACK : INADDR_ANY)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof(address);
  if (bind(descriptor(), generic, size) != 0 || listen(descriptor(), SOMAXCONN) != 0 ||
      getsockname(descriptor(), generic, &size) != 0) {
    FailWithErrno("listen", "for heartbeats");
  }
  address_ =
      fmt::format("{} {}", is_local ? "127.0.0.1" : machine::HostName(), ntohs(address.sin_port));
}

std::optional<Socket> Listener::Accept() const {
  const int accepted = accept4(descriptor(), nullptr, nullptr, SOCK_CLOEXEC);
  if (accepted < 0) return std::nullopt;
  return Socket(Descriptor(accepted, "a socket"));
}

}  // namespace riffle
