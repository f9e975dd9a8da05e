package dev.millrace.client;

import dev.millrace.client.transport.Response;
import java.util.Locale;

/** Enum constants as commands spell them: {@code TIMED_OUT} is {@code timed-out}. */
final class WireNames {
  private WireNames() {}

  static String onWire(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  static <E extends Enum<E>> E parse(Class<E> type, Response name) {
    return Enum.valueOf(type, name.text().toUpperCase(Locale.ROOT).replace('-', '_'));
  }
}
