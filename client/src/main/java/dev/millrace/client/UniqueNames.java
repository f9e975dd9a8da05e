package dev.millrace.client;

import java.security.SecureRandom;
import java.util.Base64;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Makes names for jobs, producers and workers that no other client makes: 72 random bits, and a
 * count.
 */
final class UniqueNames {
  private final String prefix;
  private final AtomicLong count = new AtomicLong();

  UniqueNames() {
    byte[] random = new byte[9];
    new SecureRandom().nextBytes(random);
    // With no leading dash, an id is never taken for a command-line option.
    prefix = Base64.getUrlEncoder().encodeToString(random).replace('-', '.') + ":";
  }

  String next() {
    return prefix + count.incrementAndGet();
  }
}
