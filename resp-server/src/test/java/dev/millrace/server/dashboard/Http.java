package dev.millrace.server.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Base64;

/** Requests written by hand, because HTTP clients refuse to send the faulty ones. */
final class Http {
  static final String HOST = "Host: localhost";
  static final String OWN = "X-Millrace-Dashboard: 1";

  record Answer(int status, String head, String body) {}

  private Http() {}

  static String basic(String userAndPassword) {
    return "Authorization: Basic "
        + Base64.getEncoder().encodeToString(userAndPassword.getBytes(UTF_8));
  }

  static Answer ask(int port, String request, String... headers) {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      return read(send(socket, request, headers));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static Socket send(Socket socket, String request, String... headers) throws IOException {
    String head = request + " HTTP/1.1\r\nConnection: close\r\n" + String.join("\r\n", headers);
    socket.getOutputStream().write((head + "\r\n\r\n").getBytes(UTF_8));
    return socket;
  }

  static Answer read(Socket socket) throws IOException {
    String[] parts = new String(socket.getInputStream().readAllBytes(), UTF_8).split("\r\n\r\n", 2);
    return new Answer(Integer.parseInt(parts[0].substring(9, 12)), parts[0], parts[1]);
  }
}
