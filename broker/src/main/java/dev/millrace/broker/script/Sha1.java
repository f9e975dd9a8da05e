package dev.millrace.broker.script;

import dev.millrace.broker.bytes.Bytes;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** The digest that names a script. */
final class Sha1 {
  static final int HEX_LENGTH = 40;

  private Sha1() {}

  /** In lower case. */
  static byte[] hex(byte[] bytes) {
    try {
      return Bytes.of(HexFormat.of().formatHex(MessageDigest.getInstance("SHA-1").digest(bytes)));
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JVM has SHA-1", e);
    }
  }
}
