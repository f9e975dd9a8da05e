package dev.millrace.broker.internal.rdb;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.journal.RecordConsumer;
import dev.millrace.broker.internal.reply.BulkSink;

/** Writes numbers and strings, and hands them on in pieces of a fixed size. */
final class RdbOutput implements BulkSink {
  private final RecordConsumer sink;
  private final byte[] buffer;
  private int length;
  private long crc;

  RdbOutput(int pieceBytes, RecordConsumer sink) {
    this.sink = sink;
    buffer = new byte[pieceBytes];
  }

  RdbOutput unsignedByte(int value) {
    if (length == buffer.length) {
      flush();
    }
    buffer[length++] = (byte) value;
    return this;
  }

  RdbOutput littleEndian(long value, int bytes) {
    if (buffer.length - length >= Long.BYTES) {
      Bytes.LONGS.set(buffer, length, value);
      length += bytes;
      return this;
    }
    for (int i = 0; i < bytes; i++) {
      unsignedByte((int) (value >>> (i * Byte.SIZE)));
    }
    return this;
  }

  RdbOutput bigEndian(long value, int bytes) {
    return littleEndian(Long.reverseBytes(value) >>> (Long.SIZE - bytes * Byte.SIZE), bytes);
  }

  /** Any 64 bits, in the encoding of lengths. */
  RdbOutput number(long value) {
    if (value >>> 14 == 0) {
      return value < 0x40 ? unsignedByte((int) value) : bigEndian(0x4000 | value, Short.BYTES);
    }
    return value >>> Integer.SIZE == 0
        ? unsignedByte(0x80).bigEndian(value, Integer.BYTES)
        : unsignedByte(0x81).bigEndian(value, Long.BYTES);
  }

  RdbOutput bytes(byte[] bytes, int offset, int count) {
    for (int done = 0; done < count; ) {
      if (length == buffer.length) {
        flush();
      }
      int piece = Math.min(count - done, buffer.length - length);
      System.arraycopy(bytes, offset + done, buffer, length, piece);
      length += piece;
      done += piece;
    }
    return this;
  }

  RdbOutput string(byte[] bytes, int offset, int count) {
    bulk(bytes, offset, count);
    return this;
  }

  RdbOutput string(byte[] bytes) {
    return string(bytes, 0, bytes.length);
  }

  @Override
  public void array(int elements) {
    number(elements);
  }

  @Override
  public void bulk(byte[] bytes, int offset, int count) {
    if (count < 0x40 && count < buffer.length - length) {
      buffer[length] = (byte) count;
      Bytes.copy(bytes, offset, buffer, length + 1, count);
      length += 1 + count;
    } else {
      number(count).bytes(bytes, offset, count);
    }
  }

  /** Appends the checksum of all that came before, and hands on the last piece. */
  void finish() {
    littleEndian(Crc64.update(crc, buffer, length), Long.BYTES).flush();
  }

  void flush() {
    crc = Crc64.update(crc, buffer, length);
    sink.accept(buffer, length);
    length = 0;
  }
}
