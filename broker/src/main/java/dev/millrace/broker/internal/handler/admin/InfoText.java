package dev.millrace.broker.internal.handler.admin;

import java.util.Arrays;
import java.util.Locale;

/** The text of an {@code INFO} reply. */
final class InfoText {
  private static final String UNITS = "KMGTPE";

  private final StringBuilder text = new StringBuilder();

  void heading(String title) {
    text.append(text.isEmpty() ? "# " : "\r\n# ").append(title).append("\r\n");
  }

  void add(String name, Object value) {
    String oneLine = value.toString().replace('\r', ' ').replace('\n', ' ');
    text.append(name).append(':').append(oneLine).append("\r\n");
  }

  /** Adds counts of things that never happen in Millrace. The names have spaces between them. */
  void addZeros(String names) {
    Arrays.stream(names.split(" ")).forEach(name -> add(name, 0));
  }

  void addFlag(String name, boolean value) {
    add(name, value ? 1 : 0);
  }

  /** Adds a size in bytes, and the same size rounded in a field that ends in {@code _human}. */
  void addBytes(String name, long bytes) {
    add(name, bytes);
    int power = (Long.SIZE - 1 - Long.numberOfLeadingZeros(bytes | 1)) / 10;
    double scaled = (double) bytes / (1L << (power * 10));
    add(name + "_human", power == 0 ? bytes + "B" : decimal(scaled, 2) + UNITS.charAt(power - 1));
  }

  static String decimal(double value, int places) {
    return String.format(Locale.ROOT, "%." + places + "f", value);
  }

  @Override
  public String toString() {
    return text.toString();
  }
}
