package dev.millrace.broker.internal.replicaof;

import dev.millrace.broker.internal.bytes.Bytes;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Reads what a primary sends: replies, an RDB file, and then commands. For one thread. */
final class PrimaryInput {
  /** About the heap that an argument takes beside its bytes. */
  static final int ARGUMENT_BYTES = 24;

  private static final int BUFFER_BYTES = 64 << 10;
  private static final int MAX_LINE_BYTES = 4096;
  private static final String MARK_PREFIX = "$EOF:";

  private final InputStream source;
  private final byte[] buffer = new byte[BUFFER_BYTES];
  private int position;
  private int limit;
  private volatile long receivedBytes;
  private volatile long receivedAtNanos = System.nanoTime();

  PrimaryInput(InputStream source) {
    this.source = source;
  }

  /** All that has arrived. Any thread may call. */
  long receivedBytes() {
    return receivedBytes;
  }

  /** Any thread may call. */
  long receivedAtNanos() {
    return receivedAtNanos;
  }

  /** All that has been read. */
  long consumedBytes() {
    return receivedBytes - (limit - position);
  }

  /** Whether more can be read without waiting. */
  boolean hasMore() throws IOException {
    return position < limit || source.available() > 0;
  }

  /** The next line that is not empty. A primary sends empty ones while it prepares its file. */
  String line() throws IOException {
    StringBuilder line = new StringBuilder();
    for (int next = read(); next != '\n' || line.isEmpty(); next = read()) {
      if (next != '\r' && next != '\n') {
        line.append((char) next);
      }
      if (line.length() > MAX_LINE_BYTES) {
        throw notRedis();
      }
    }
    return line.toString();
  }

  /**
   * Copies an RDB file, which comes either after its length, or before a mark that was named first.
   */
  void copyFileTo(OutputStream out) throws IOException {
    String header = line();
    if (header.startsWith("-")) {
      throw new IOException("it sends no copy: " + header.substring(1));
    }
    if (header.startsWith(MARK_PREFIX) && header.length() > MARK_PREFIX.length()) {
      copyUpTo(Bytes.of(header.substring(MARK_PREFIX.length())), out);
      return;
    }
    for (long left = lengthIn(header, '$'); left > 0; ) {
      fillIfEmpty();
      int part = (int) Math.min(left, limit - position);
      out.write(buffer, position, part);
      position += part;
      left -= part;
    }
  }

  /**
   * The next command, which has at least its name.
   *
   * @throws CannotApply if it would take more heap than {@code maxBytes}
   */
  byte[][] command(long maxBytes) throws IOException {
    long count = lengthIn(line(), '*');
    if (count == 0) {
      throw notRedis();
    }
    List<byte[]> args = new ArrayList<>((int) Math.min(count, 16));
    for (long roomBytes = maxBytes; args.size() < count; ) {
      long length = lengthIn(line(), '$');
      if (length > Math.min(roomBytes, Integer.MAX_VALUE - 64) - ARGUMENT_BYTES) {
        throw new CannotApply(
            PrimaryCommand.describe(args) + " is too large for this heap; raise -Xmx");
      }
      roomBytes -= length + ARGUMENT_BYTES;
      args.add(bytes((int) length));
      if (read() != '\r' || read() != '\n') {
        throw notRedis();
      }
    }
    return args.toArray(byte[][]::new);
  }

  /** Nothing follows the mark until the file is acknowledged, so it can only end what has come. */
  private void copyUpTo(byte[] mark, OutputStream out) throws IOException {
    while (true) {
      int end = limit - mark.length;
      if (end >= position) {
        out.write(buffer, position, end - position);
        position = end;
        if (Arrays.equals(buffer, end, limit, mark, 0, mark.length)) {
          position = limit;
          return;
        }
      }
      fill();
    }
  }

  private byte[] bytes(int length) throws IOException {
    byte[] bytes = new byte[length];
    for (int done = 0; done < length; ) {
      fillIfEmpty();
      int part = Math.min(length - done, limit - position);
      System.arraycopy(buffer, position, bytes, done, part);
      position += part;
      done += part;
    }
    return bytes;
  }

  private int read() throws IOException {
    fillIfEmpty();
    return buffer[position++] & 0xFF;
  }

  private void fillIfEmpty() throws IOException {
    if (position == limit) {
      fill();
    }
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Only one thread writes.
  private void fill() throws IOException {
    System.arraycopy(buffer, position, buffer, 0, limit - position);
    limit -= position;
    position = 0;
    int count = source.read(buffer, limit, buffer.length - limit);
    if (count < 0) {
      throw new EOFException("it closed the connection");
    }
    limit += count;
    receivedBytes += count;
    receivedAtNanos = System.nanoTime();
  }

  private static long lengthIn(String line, char type) throws ProtocolException {
    try {
      long length = line.charAt(0) == type ? Long.parseLong(line, 1, line.length(), 10) : -1;
      if (length >= 0) {
        return length;
      }
    } catch (NumberFormatException notANumber) {
      throw notRedis();
    }
    throw notRedis();
  }

  static ProtocolException notRedis() {
    return new ProtocolException("what it sends is not what a Redis server would");
  }
}
