package dev.millrace.server.tls;

import java.io.ByteArrayOutputStream;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** One element of ASN.1's binary encoding. Bad bytes throw {@link IllegalArgumentException}. */
@SuppressWarnings("ArrayRecordComponent") // Elements are never compared.
record Der(int tag, byte[] content) {
  static final int INTEGER = 0x02;
  static final int OCTET_STRING = 0x04;
  static final int SEQUENCE = 0x30;

  private static final int LONG_FORM = 0x80;

  /** The element that the bytes begin with. */
  static Der parse(byte[] bytes) {
    return new Der(SEQUENCE, bytes).child(0);
  }

  static Der sequence(Der... children) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    for (Der child : children) {
      out.writeBytes(child.toBytes());
    }
    return new Der(SEQUENCE, out.toByteArray());
  }

  Der child(int index) {
    List<Der> children = children();
    require(index < children.size());
    return children.get(index);
  }

  List<Der> children() {
    List<Der> children = new ArrayList<>();
    ByteBuffer in = ByteBuffer.wrap(content);
    while (in.hasRemaining()) {
      int childTag = take(in, 1)[0];
      int first = Byte.toUnsignedInt(take(in, 1)[0]);
      int length =
          first < LONG_FORM ? first : new BigInteger(1, take(in, first - LONG_FORM)).intValue();
      children.add(new Der(childTag, take(in, length)));
    }
    return children;
  }

  String hex() {
    return HexFormat.of().formatHex(content);
  }

  byte[] toBytes() {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.write(tag);
    if (content.length < LONG_FORM) {
      out.write(content.length);
    } else {
      int digits = Integer.BYTES - Integer.numberOfLeadingZeros(content.length) / Byte.SIZE;
      out.write(LONG_FORM + digits);
      for (int digit = digits - 1; digit >= 0; digit--) {
        out.write(content.length >> (digit * Byte.SIZE));
      }
    }
    out.writeBytes(content);
    return out.toByteArray();
  }

  private static byte[] take(ByteBuffer in, int length) {
    require(length >= 0 && length <= in.remaining());
    byte[] bytes = new byte[length];
    in.get(bytes);
    return bytes;
  }

  private static void require(boolean wellFormed) {
    if (!wellFormed) {
      throw new IllegalArgumentException("its content is damaged");
    }
  }
}
