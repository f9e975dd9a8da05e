package dev.millrace.broker.internal.rdb;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.broker.internal.bytes.Bytes;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A connection to the server that {@code MIGRATE} names, for commands that answer {@code OK}. It
 * does not block, because a blocking write has no timeout. The engine must not be held.
 */
final class MigrationTarget implements Closeable {
  private static final int BUFFER_BYTES = 16 * 1024;
  private static final int MAX_LINE_BYTES = 4096;
  private static final long POLL_MILLIS = 50;
  private static final byte[] LINE_END = Bytes.of("\r\n");

  private final MigrateOptions options;
  private final BooleanSupplier isWanted;
  private final Selector selector;
  private final SocketChannel channel;
  private final ByteBuffer output = ByteBuffer.allocate(BUFFER_BYTES);
  private final ByteBuffer input = ByteBuffer.allocate(BUFFER_BYTES).flip();

  /** Every wait ends soon after {@code isWanted} turns false. */
  MigrationTarget(MigrateOptions options, BooleanSupplier isWanted) throws IOException {
    this.options = options;
    this.isWanted = isWanted;
    selector = Selector.open();
    try {
      channel = SocketChannel.open();
    } catch (IOException e) {
      selector.close();
      throw e;
    }
  }

  void connect() throws IOException {
    InetSocketAddress address = new InetSocketAddress(options.host, options.port);
    if (address.isUnresolved()) {
      throw new UnknownHostException("the host is unknown");
    }
    channel.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(false);
    channel.connect(address);
    while (!channel.finishConnect()) {
      await(SelectionKey.OP_CONNECT);
    }
  }

  /** The command may stay in a buffer until the next {@link #receive}. */
  void send(String name, List<byte[]> arguments) throws IOException {
    writeLine(Bytes.of("*" + (arguments.size() + 1)));
    writeBulk(Bytes.of(name));
    for (byte[] argument : arguments) {
      writeBulk(argument);
    }
  }

  /** The next reply's error line, or null if it is {@code OK}. */
  @Nullable String receive() throws IOException {
    flush();
    StringBuilder line = new StringBuilder();
    for (int next = read(); next != '\n' && line.length() < MAX_LINE_BYTES; next = read()) {
      line.append((char) next);
    }
    String reply = line.toString();
    if (reply.equals("+OK\r")) {
      return null;
    }
    if (reply.startsWith("-") && reply.endsWith("\r")) {
      return reply.substring(1, reply.length() - 1);
    }
    throw new ProtocolException("its reply is not that of a Redis server");
  }

  @Override
  public void close() throws IOException {
    try (selector) {
      channel.close();
    }
  }

  private void writeBulk(byte[] bytes) throws IOException {
    writeLine(Bytes.of("$" + bytes.length));
    writeLine(bytes);
  }

  private void writeLine(byte[] bytes) throws IOException {
    write(bytes);
    write(LINE_END);
  }

  private void write(byte[] bytes) throws IOException {
    for (int done = 0, piece; done < bytes.length; done += piece) {
      if (!output.hasRemaining()) {
        flush();
      }
      piece = Math.min(bytes.length - done, output.remaining());
      output.put(bytes, done, piece);
    }
  }

  private void flush() throws IOException {
    for (output.flip(); output.hasRemaining(); ) {
      if (channel.write(output) == 0) {
        await(SelectionKey.OP_WRITE);
      }
    }
    output.clear();
  }

  private int read() throws IOException {
    while (!input.hasRemaining()) {
      await(SelectionKey.OP_READ);
      if (channel.read(input.clear()) < 0) {
        throw new EOFException("it closed the connection");
      }
      input.flip();
    }
    return input.get() & 0xFF;
  }

  /** It reads real time, because a manual clock does not move the other server. */
  private void await(int operation) throws IOException {
    channel.register(selector, operation);
    long startNanos = System.nanoTime();
    while (isWanted.getAsBoolean()) {
      long leftMillis =
          options.timeoutMillis - NANOSECONDS.toMillis(System.nanoTime() - startNanos);
      if (leftMillis <= 0) {
        break;
      }
      if (selector.select(ready -> {}, Math.min(leftMillis, POLL_MILLIS)) > 0) {
        return;
      }
    }
    throw new SocketTimeoutException("timed out");
  }
}
