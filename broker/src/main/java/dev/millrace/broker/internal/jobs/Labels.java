package dev.millrace.broker.internal.jobs;

import java.util.Locale;

/** The names that commands and replies use for enum constants. */
public final class Labels {
  private Labels() {}

  /** A constant as commands spell it, such as {@code waiting-children}. */
  public static String of(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
