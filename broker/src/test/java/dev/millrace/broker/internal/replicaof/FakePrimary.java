package dev.millrace.broker.internal.replicaof;

import dev.millrace.broker.internal.bytes.Bytes;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;
import java.util.List;

/** A primary that sends what a test says, when it says so. */
final class FakePrimary implements AutoCloseable {
  static final String ID = "a".repeat(40);

  /** An RDB file with no key and no checksum. */
  static final byte[] EMPTY_FILE = Bytes.of("REDIS0009\377\0\0\0\0\0\0\0\0");

  private final ServerSocket listener = new ServerSocket(0, 5, InetAddress.getLoopbackAddress());
  private Socket socket;
  private PrimaryInput in;
  private long offset;

  FakePrimary() throws IOException {}

  int port() {
    return listener.getLocalPort();
  }

  long offset() {
    return offset;
  }

  /** Takes the next connection as far as its PSYNC, and returns that. */
  List<String> accept() throws IOException {
    socket = listener.accept();
    in = new PrimaryInput(socket.getInputStream());
    List<String> command = receive();
    for (; !command.get(0).equals("PSYNC"); command = receive()) {
      write("+OK\r\n");
    }
    return command;
  }

  /** Takes the next connection, and answers its first command with an error. */
  void refuse(String error) throws IOException {
    socket = listener.accept();
    in = new PrimaryInput(socket.getInputStream());
    receive();
    write("-" + error + "\r\n");
  }

  void sendCopy(byte[] file) throws IOException {
    write("+FULLRESYNC " + ID + " " + offset + "\r\n\n$" + file.length + "\r\n" + Bytes.text(file));
  }

  void resumeAt(long resumedOffset) throws IOException {
    offset = resumedOffset;
    write("+CONTINUE\r\n");
  }

  /** Sends commands that are split at spaces, all in one write. */
  void send(String... lines) throws IOException {
    StringBuilder encoded = new StringBuilder();
    for (String line : lines) {
      String[] words = line.split(" ", -1);
      encoded.append("*").append(words.length).append("\r\n");
      Arrays.stream(words)
          .forEach(word -> encoded.append("$" + word.length() + "\r\n" + word + "\r\n"));
    }
    offset += encoded.length();
    write(encoded.toString());
  }

  long nextAcknowledgement() throws IOException {
    return Long.parseLong(receive().get(2));
  }

  void awaitAcknowledgement() throws IOException {
    while (nextAcknowledgement() < offset) {}
  }

  void hangUp() throws IOException {
    socket.shutdownOutput();
  }

  void write(String text) throws IOException {
    socket.getOutputStream().write(Bytes.of(text));
  }

  @Override
  public void close() throws IOException {
    try (listener) {
      if (socket != null) {
        socket.close();
      }
    }
  }

  private List<String> receive() throws IOException {
    return Arrays.stream(in.command(1 << 20)).map(Bytes::text).toList();
  }
}
