package dev.millrace.broker.internal.rdb;

import com.ning.compress.lzf.LZFException;
import com.ning.compress.lzf.impl.VanillaChunkDecoder;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.command.Scratch;
import dev.millrace.broker.internal.types.BulkLoader;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.function.LongSupplier;

/**
 * Reads numbers and strings. Each length is checked against the bytes that are left, before
 * anything is allocated for it.
 */
final class RdbInput {
  private static final int BUFFER_BYTES = 64 * 1024;
  private static final int CHECKED_EVERY = 128;
  private static final int MAX_STRING_BYTES = Integer.MAX_VALUE - 64;

  /** Three bytes of LZF stand for at most 264. */
  private static final int MAX_LZF_RATIO = 88;

  /** Under Redis's default settings, at most 100 entries of a stream share their field names. */
  private static final int MAX_REPEAT_RATIO = 256;

  private final InputStream source;
  private final long totalBytes;
  private final byte[] buffer;
  private long bytesBeforeBuffer;
  private long crcBeforeBuffer;
  private int position;
  private int limit;
  private long inflatedBytes;
  private long repeatedBytes;
  private LongSupplier roomBytes = () -> Long.MAX_VALUE;

  RdbInput(byte[] bytes, int length) {
    source = InputStream.nullInputStream();
    totalBytes = length;
    buffer = bytes;
    limit = length;
  }

  RdbInput(InputStream source, long totalBytes) {
    this.source = source;
    this.totalBytes = totalBytes;
    buffer = new byte[BUFFER_BYTES];
  }

  long offset() {
    return bytesBeforeBuffer + position;
  }

  long remaining() {
    return totalBytes - offset();
  }

  /** What has been read, with what its compressed strings grew to. */
  long decodedBytes() {
    return offset() + inflatedBytes;
  }

  /** Roughly what the effects take that record all that has been read. */
  long recordedBytes() {
    return decodedBytes() + repeatedBytes;
  }

  /** Says how much more memory may be taken. Reading past that throws the {@code OOM} error. */
  void limitMemory(LongSupplier roomBytes) {
    this.roomBytes = roomBytes;
  }

  void checkRoom(long bytes) {
    if (bytes > roomBytes.getAsLong()) {
      throw Scratch.noRoom();
    }
  }

  /** The checksum of what has been read. */
  long checksum() {
    return Crc64.update(crcBeforeBuffer, buffer, position);
  }

  int peek() {
    if (position == limit) {
      refill();
    }
    return buffer[position] & 0xFF;
  }

  int unsignedByte() {
    int value = peek();
    position++;
    return value;
  }

  /** A signed little-endian number. */
  long signed(int bytes) {
    int unusedBits = Long.SIZE - bytes * Byte.SIZE;
    return Long.reverseBytes(bigEndian(bytes)) >> unusedBits;
  }

  long bigEndian(int bytes) {
    long value = 0;
    for (int i = 0; i < bytes; i++) {
      value = value << 8 | unsignedByte();
    }
    return value;
  }

  /** A number in the encoding of lengths, which holds any 64 bits. */
  long number() {
    int first = unsignedByte();
    if (first < 0x80) {
      return first < 0x40 ? first : (first & 0x3F) << 8 | unsignedByte();
    }
    RdbException.check(first <= 0x81, "a length has an unknown encoding");
    return bigEndian(first == 0x80 ? Integer.BYTES : Long.BYTES);
  }

  /** A number of things that follow, each at least one byte long. */
  long count() {
    return fitting(number());
  }

  byte[] bytes(long length) {
    if (length >= 0 && length <= limit - position) {
      checkRoom(length);
      position += (int) length;
      return Arrays.copyOfRange(buffer, position - (int) length, position);
    }
    byte[] bytes = allocate(fitting(length));
    for (int filled = 0; filled < bytes.length; ) {
      if (position == limit) {
        refill();
      }
      int piece = Math.min(bytes.length - filled, limit - position);
      System.arraycopy(buffer, position, bytes, filled, piece);
      position += piece;
      filled += piece;
    }
    return bytes;
  }

  byte[] string() {
    int first = peek();
    if (first < 0xC0 || first > 0xC3) {
      return bytes(number());
    }
    position++;
    checkRoom(Longs.MAX_LENGTH);
    return first == 0xC3 ? inflate() : Longs.format(signed(1 << (first & 3)));
  }

  /** Reads a count, and then {@code stringsEach} times so many strings. */
  void readAll(int stringsEach, BulkLoader loader) {
    long strings = count() * stringsEach;
    loader.expect(strings, remaining());
    for (long left = strings; left > 0; left--) {
      int length = peek();
      // Short strings take a fast path. Some take the slow one all the same, because only that
      // checks the memory.
      if (length < 0x40 && length < limit - position && left % CHECKED_EVERY != 0) {
        loader.add(buffer, position + 1, length);
        position += 1 + length;
      } else {
        loader.add(string());
      }
    }
  }

  /** Accounts for bytes that are stored here once, and that the value will hold or log again. */
  void repeat(long bytes) {
    repeatedBytes += bytes;
    RdbException.check(
        repeatedBytes <= MAX_REPEAT_RATIO * decodedBytes(),
        "names that are repeated outweigh the rest of the data too far");
  }

  private byte[] inflate() {
    long packedLength = number();
    long length = number();
    byte[] packed = bytes(packedLength);
    RdbException.check(
        length > 0 && length <= packedLength * MAX_LZF_RATIO,
        "a compressed string has an impossible length");
    byte[] bytes = allocate(length);
    try {
      new VanillaChunkDecoder().decodeChunk(packed, 0, packed.length, bytes, 0, bytes.length);
    } catch (LZFException | IndexOutOfBoundsException e) {
      throw new RdbException("a compressed string is damaged");
    }
    inflatedBytes += length;
    return bytes;
  }

  private long fitting(long length) {
    RdbException.check(
        length >= 0 && length <= remaining(), "the data is cut off, or a length is damaged");
    return length;
  }

  private byte[] allocate(long length) {
    checkRoom(length);
    RdbException.check(length <= MAX_STRING_BYTES, "a string is longer than 2 GB");
    return new byte[(int) length];
  }

  private void refill() {
    RdbException.check(remaining() > 0, "the data is cut off");
    crcBeforeBuffer = checksum();
    bytesBeforeBuffer += position;
    position = 0;
    try {
      limit = source.readNBytes(buffer, 0, (int) Math.min(buffer.length, remaining()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    RdbException.check(limit > 0, "the file shrank while it was read");
  }
}
