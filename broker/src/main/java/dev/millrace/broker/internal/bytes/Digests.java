package dev.millrace.broker.internal.bytes;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/** The digests that every JVM has. Each call gives a new one. */
public final class Digests {
  private Digests() {}

  public static MessageDigest sha1() {
    return named("SHA-1");
  }

  public static MessageDigest sha256() {
    return named("SHA-256");
  }

  private static MessageDigest named(String algorithm) {
    try {
      return MessageDigest.getInstance(algorithm);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JVM has " + algorithm, e);
    }
  }
}
