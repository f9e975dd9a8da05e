package dev.millrace.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;

/** A raw connection to a test's server. Its text holds one byte in each char. */
public final class Wire implements AutoCloseable {
  private static final int PATIENCE_MILLIS = 30_000;

  /** Small, so that a client that does not read soon holds the server up. */
  private static final int RECEIVE_BUFFER_BYTES = 64 * 1024;

  private final Socket socket;
  private final InputStream input;

  public Wire(int port) throws IOException {
    this(new Socket(), port);
  }

  /** Connects a socket that is not yet connected. */
  public Wire(Socket socket, int port) throws IOException {
    this.socket = socket;
    socket.setReceiveBufferSize(RECEIVE_BUFFER_BYTES);
    socket.setTcpNoDelay(true);
    socket.setSoTimeout(PATIENCE_MILLIS);
    socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
    input = new BufferedInputStream(socket.getInputStream());
  }

  public static String bulk(String text) {
    return "$" + text.length() + "\r\n" + text + "\r\n";
  }

  /** An array of bulk strings, which is how a command is sent. */
  public static String array(String... elements) {
    StringBuilder text = new StringBuilder("*" + elements.length + "\r\n");
    for (String element : elements) {
      text.append(bulk(element));
    }
    return text.toString();
  }

  public Wire send(String bytes) throws IOException {
    socket.getOutputStream().write(bytes.getBytes(ISO_8859_1));
    return this;
  }

  /** Sends an inline command, and returns the first line of its reply. */
  public String ask(String command) throws IOException {
    return send(command + "\r\n").readLine();
  }

  public Wire expect(String bytes) throws IOException {
    assertThat(new String(input.readNBytes(bytes.length()), ISO_8859_1)).isEqualTo(bytes);
    return this;
  }

  public String readLine() throws IOException {
    StringBuilder line = new StringBuilder();
    for (int next = input.read(); next != '\n'; next = input.read()) {
      assertThat(next).as("the byte after '%s'", line).isNotNegative();
      line.append((char) next);
    }
    return line.substring(0, line.length() - 1);
  }

  /** Everything until the server closes. */
  public String readToEnd() throws IOException {
    return new String(input.readAllBytes(), ISO_8859_1);
  }

  public boolean hasUnreadBytes() throws IOException {
    return input.available() > 0;
  }

  public Wire halfClose() throws IOException {
    socket.shutdownOutput();
    return this;
  }

  /** Ends the connection as a crashed peer's kernel would. */
  public void reset() throws IOException {
    socket.setSoLinger(true, 0);
    socket.close();
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
