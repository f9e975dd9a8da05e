package dev.millrace.broker.internal.script;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Digests;
import java.util.HexFormat;

/** The digest that names a script. */
final class Sha1 {
  static final int HEX_LENGTH = 40;

  private Sha1() {}

  /** In lower case. */
  static byte[] hex(byte[] bytes) {
    return Bytes.of(HexFormat.of().formatHex(Digests.sha1().digest(bytes)));
  }
}
