package dev.millrace.bench.compare;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;

/** A plain blocking RESP2 client, for the loads that redis-benchmark cannot make. */
final class Connection implements AutoCloseable {
  private static final int BATCH = 1_000;
  private static final int BUFFER_BYTES = 1 << 16;
  private static final int READ_TIMEOUT_MILLIS = 120_000;

  private final Socket socket;
  private final InputStream in;
  private final OutputStream out;
  private final byte[] skipped = new byte[2 * BUFFER_BYTES];

  Connection(int port) throws IOException {
    socket = new Socket(InetAddress.getLoopbackAddress(), port);
    socket.setTcpNoDelay(true);
    socket.setSoTimeout(READ_TIMEOUT_MILLIS);
    in = new BufferedInputStream(socket.getInputStream(), BUFFER_BYTES);
    out = new BufferedOutputStream(socket.getOutputStream(), BUFFER_BYTES);
  }

  static byte[] encode(String... words) {
    StringBuilder text = new StringBuilder("*").append(words.length).append("\r\n");
    for (String word : words) {
      text.append('$').append(word.length()).append("\r\n").append(word).append("\r\n");
    }
    return text.toString().getBytes(ISO_8859_1);
  }

  Object call(String... words) throws IOException {
    send(encode(words));
    return receive();
  }

  /** Pipelines so many commands that each reply {@code OK}. */
  void setAll(int count, IntFunction<String[]> command) throws IOException {
    for (int from = 0; from < count; from += BATCH) {
      int to = Math.min(from + BATCH, count);
      for (int i = from; i < to; i++) {
        send(encode(command.apply(i)));
      }
      skip((long) (to - from) * "+OK\r\n".length());
    }
  }

  /** Buffers bytes, which go out with the next read. */
  void send(byte[] encoded) throws IOException {
    out.write(encoded);
  }

  /** A string for a line, number or bulk, and a list for an array. An error is thrown. */
  Object receive() throws IOException {
    out.flush();
    int type = in.read();
    String line = line();
    if (type == '-') {
      throw new IOException(line);
    }
    if ((type != '$' && type != '*') || line.equals("-1")) {
      return line;
    }
    int length = Integer.parseInt(line);
    if (type == '$') {
      return new String(in.readNBytes(length + 2), 0, length, ISO_8859_1);
    }
    List<Object> elements = new ArrayList<>();
    for (int i = 0; i < length; i++) {
      elements.add(receive());
    }
    return elements;
  }

  /** Reads replies whose size is known, without the cost of parsing them. */
  void skip(long bytes) throws IOException {
    out.flush();
    in.skipNBytes(bytes);
  }

  /** Reads, without parsing, until what has come ends with these bytes. */
  void skipThrough(byte[] ending) throws IOException {
    out.flush();
    int kept = ending.length;
    Arrays.fill(skipped, 0, kept, (byte) 0);
    while (!Arrays.equals(skipped, 0, kept, ending, 0, kept)) {
      int read = in.read(skipped, kept, skipped.length - kept);
      if (read < 0) {
        throw new EOFException("the server closed the connection");
      }
      System.arraycopy(skipped, read, skipped, 0, kept);
    }
  }

  void readTimeoutMillis(int millis) throws IOException {
    socket.setSoTimeout(millis);
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }

  private String line() throws IOException {
    StringBuilder line = new StringBuilder();
    for (int next = in.read(); next != '\n'; next = in.read()) {
      if (next < 0) {
        throw new EOFException("the server closed the connection");
      }
      line.append((char) next);
    }
    return line.substring(0, line.length() - 1);
  }
}
