package dev.millrace.server.codec;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.InlineArguments;
import dev.millrace.broker.internal.bytes.Longs;
import io.netty.buffer.ByteBuf;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Turns one connection's bytes into commands, however the bytes were split. One thread may call.
 *
 * <p>No byte is examined twice, and a declared size allocates next to nothing. An argument is
 * copied out once all of it has arrived; a large one gets its array when a quarter has, and the
 * rest goes straight there. Like Redis, it ends a header at CR and does not check the byte after
 * that, or the two after an argument.
 */
public final class RequestParser {
  private static final int MAX_LINE_BYTES = 64 * 1024;
  private static final int MAX_ARRAY_LENGTH = Integer.MAX_VALUE - 16;
  private static final int MAX_ARGUMENTS_BEFORE_AUTH = 10;
  private static final int MAX_BULK_BYTES_BEFORE_AUTH = 16 * 1024;
  private static final int MAX_ARGUMENTS_ON_TRUST = 16;
  private static final int SHORTEST_ARGUMENT_BYTES = "$0\r\n\r\n".length();
  private static final int HEAP_BYTES_PER_ARGUMENT = 24;
  private static final int MAX_REUSED_NAME_BYTES = 32;
  private static final int DECLARED_PER_ARRIVED = 4;
  private static final int INCOMPLETE = -1;
  private static final byte[][] NO_ARGUMENTS = {};
  private static final Pattern HTTP_REQUEST_LINE =
      Pattern.compile("[^ ]++ [^ ]++ HTTP/\\d(\\.\\d)?\r?");

  private final BlockPool blocks;
  private final ByteQueue input = new ByteQueue();
  private long maxBulkBytes = MAX_ARRAY_LENGTH;
  private long maxHeldBytes = Long.MAX_VALUE;
  private boolean authenticated = true;
  private boolean sawCommand;
  private byte[] lastName = Bytes.EMPTY;

  /** How much of an unfinished line is known not to hold its end. */
  private int scannedBytes;

  // The unfinished command.
  private byte[][] partial = NO_ARGUMENTS;
  private int declaredCount;
  private int filledCount;
  private long filledBytes;
  private long wastedBytes;
  private int bulkLength = INCOMPLETE;

  /** The parsers of one thread may share their blocks. */
  public RequestParser(BlockPool blocks) {
    this.blocks = blocks;
  }

  /** Sets the limits for what is parsed from now on. */
  public void limit(long maxBulkBytes, boolean authenticated) {
    this.maxBulkBytes = Math.min(maxBulkBytes, MAX_ARRAY_LENGTH);
    this.authenticated = authenticated;
  }

  /** Sets the limit on held input. No array is allocated early for a command that will pass it. */
  public void limitHeld(long maxHeldBytes) {
    this.maxHeldBytes = maxHeldBytes;
  }

  /** Copies all that is readable. */
  public void append(ByteBuf bytes) {
    long arrived = input.size() + bytes.readableBytes();
    if (bulkLength > BlockPool.BYTES
        && !input.isEmpty()
        && input.size() < bulkLength
        && input.awaitedBytes() == 0
        && bulkLength <= Math.min(maxHeldBytes - filledBytes, DECLARED_PER_ARRIVED * arrived)) {
      input.gather(bulkLength);
    }
    input.append(bytes, blocks);
  }

  /** Frees the array that is kept for the next append. */
  public void trim() {
    input.trim(blocks);
  }

  /** The memory taken by input that is not yet part of a returned command. */
  public long heldBytes() {
    return input.size() + filledBytes + (long) filledCount * HEAP_BYTES_PER_ARGUMENT;
  }

  /**
   * The memory that is allocated beyond {@link #heldBytes}, as for the part of a large argument
   * that has yet to come.
   */
  public int slackBytes() {
    return input.slackBytes();
  }

  /** The memory lost beside large arguments, to which the collector gives whole regions. */
  public long wastedBytes() {
    return wastedBytes + (input.awaitedBytes() > 0 ? wasteOf(bulkLength) : 0);
  }

  private static long wasteOf(int length) {
    return length < BlockPool.BYTES ? 0 : Bytes.heapBytes(length) - length;
  }

  /**
   * The next command, which has at least one argument, or null if it needs more bytes.
   *
   * @throws ProtocolException if the input is malformed; the parser must not be used again
   */
  public byte @Nullable [][] next() throws ProtocolException {
    while (declaredCount == 0) {
      if (input.isEmpty()) {
        return null;
      }
      if (input.peek() == '*') {
        int count = readCount();
        if (count == INCOMPLETE) {
          return null;
        }
        declaredCount = count;
      } else {
        byte[] line = takeLine('\n', 1, "too big inline request");
        if (line == null) {
          return null;
        }
        List<byte[]> words = splitInline(line);
        if (!words.isEmpty()) {
          return words.toArray(NO_ARGUMENTS);
        }
      }
    }
    return readArguments();
  }

  private byte @Nullable [][] readArguments() throws ProtocolException {
    byte[][] arguments = partial;
    while (filledCount < declaredCount) {
      if (bulkLength == INCOMPLETE) {
        bulkLength = readBulkLength();
      }
      if (bulkLength == INCOMPLETE || input.size() - 2 < bulkLength) {
        partial = arguments;
        return null;
      }
      if (filledCount == arguments.length) {
        arguments = grow(arguments);
      }
      arguments[filledCount] = filledCount == 0 ? takeName() : input.take(bulkLength, 2);
      filledCount++;
      filledBytes += bulkLength;
      wastedBytes += wasteOf(bulkLength);
      bulkLength = INCOMPLETE;
    }
    if (partial.length != 0) {
      partial = NO_ARGUMENTS;
    }
    declaredCount = 0;
    filledCount = 0;
    filledBytes = 0;
    wastedBytes = 0;
    sawCommand = true;
    return arguments;
  }

  /** A pipeline tends to repeat its command, whose name then needs no new array. */
  private byte[] takeName() {
    if (bulkLength == lastName.length && input.skip(lastName, 2)) {
      return lastName;
    }
    byte[] name = input.take(bulkLength, 2);
    if (name.length <= MAX_REUSED_NAME_BYTES) {
      lastName = name;
    }
    return name;
  }

  private byte[][] grow(byte[][] arguments) {
    if (declaredCount <= MAX_ARGUMENTS_ON_TRUST) {
      return new byte[declaredCount][];
    }
    long mayHaveArrived = 1 + input.size() / SHORTEST_ARGUMENT_BYTES;
    long wanted = filledCount + Math.max(filledCount, Math.min(mayHaveArrived, 1024));
    int length = (int) Math.min(declaredCount, wanted);
    return filledCount == 0 ? new byte[length][] : Arrays.copyOf(arguments, length);
  }

  private int readCount() throws ProtocolException {
    long count = takePlainHeader('*');
    if (count < 0) {
      byte[] line = takeLine('\r', 2, "too big mbulk count string");
      if (line == null) {
        return INCOMPLETE;
      }
      count = Math.max(0, numberIn(line));
    }
    if (count > Integer.MAX_VALUE) {
      throw ProtocolException.malformed("invalid multibulk length");
    }
    if (!authenticated && count > MAX_ARGUMENTS_BEFORE_AUTH) {
      throw ProtocolException.malformed("unauthenticated multibulk length");
    }
    return (int) count;
  }

  private int readBulkLength() throws ProtocolException {
    long length = takePlainHeader('$');
    if (length < 0) {
      byte[] line = takeLine('\r', 2, "too big bulk count string");
      if (line == null) {
        return INCOMPLETE;
      }
      char marker = line.length == 0 ? '\r' : (char) (line[0] & 0xff);
      if (marker != '$') {
        throw ProtocolException.malformed("expected '$', got '" + marker + "'");
      }
      length = numberIn(line);
    }
    if (length < 0 || length > maxBulkBytes) {
      throw ProtocolException.malformed("invalid bulk length");
    }
    if (!authenticated && length > MAX_BULK_BYTES_BEFORE_AUTH) {
      throw ProtocolException.malformed("unauthenticated bulk length");
    }
    return (int) length;
  }

  private int takePlainHeader(char marker) {
    return scannedBytes == 0 ? input.takePlainHeader(marker) : INCOMPLETE;
  }

  /** Parses a header's number. If it has none, the result fails every range check. */
  private static long numberIn(byte[] header) {
    int length = header.length - 1;
    return Longs.isValid(header, 1, length) ? Longs.parse(header, 1, length, "") : Long.MAX_VALUE;
  }

  private byte @Nullable [] takeLine(char end, int endBytes, String tooBig)
      throws ProtocolException {
    int length = input.indexOf(end, scannedBytes, MAX_LINE_BYTES + 1);
    if (length < 0 && input.size() > MAX_LINE_BYTES) {
      throw ProtocolException.malformed(tooBig);
    }
    if (length < 0 || input.size() < length + endBytes) {
      scannedBytes = length < 0 ? (int) input.size() : length;
      return null;
    }
    scannedBytes = 0;
    return input.take(length, endBytes);
  }

  private List<byte[]> splitInline(byte[] line) throws ProtocolException {
    String text = Bytes.text(line);
    if (!sawCommand && HTTP_REQUEST_LINE.matcher(text).matches()) {
      throw ProtocolException.http();
    }
    // A web page can make a browser send command lines inside a TLS handshake. A zero byte always
    // comes before them, so a line with one ends the connection.
    if (text.indexOf('\0') >= 0) {
      throw ProtocolException.malformed("zero byte in inline request");
    }
    List<byte[]> words = InlineArguments.split(line);
    if (words == null) {
      throw ProtocolException.malformed("unbalanced quotes in request");
    }
    if (!words.isEmpty()) {
      if (Bytes.spell(words.get(0), "POST") || Bytes.spell(words.get(0), "HOST:")) {
        throw ProtocolException.http();
      }
      sawCommand = true;
    }
    return words;
  }
}
