package dev.millrace.broker.internal.config;

import java.util.List;

/** One directive of {@code redis.conf}. Its text holds one byte in each char. It is immutable. */
public final class Setting<T> {
  /** What becomes of a value. */
  public enum Use {
    /** It takes effect, and {@code CONFIG SET} may change it. */
    LIVE,
    /** It takes effect at the start. */
    AT_START,
    /** It is kept and shown, but only tunes something that Millrace does not have. */
    NO_EFFECT,
    /** It would promise what Millrace cannot keep, so only its default is accepted. */
    DEFAULT_ONLY
  }

  final T defaultValue;
  private final List<String> names;
  private final Use use;
  private final Syntax<T> syntax;

  /** The names are separated by spaces, the present one first. */
  Setting(String names, Use use, Syntax<T> syntax, String defaultText) {
    this.names = Syntax.words(names);
    this.use = use;
    this.syntax = syntax;
    this.defaultValue = syntax.reader().apply(defaultText, null);
  }

  public String name() {
    return names.get(0);
  }

  /** The name, then its older aliases. */
  public List<String> names() {
    return names;
  }

  public Use use() {
    return use;
  }

  /** Whether its value may be several words. */
  public boolean takesList() {
    return syntax.takesList();
  }

  T read(String text, T previous) {
    T value = syntax.reader().apply(text, previous);
    if (use == Use.DEFAULT_ONLY && !value.equals(defaultValue)) {
      String accepted = write(defaultValue);
      throw new IllegalArgumentException(
          "Millrace does not support this"
              + (accepted.isEmpty() ? " setting" : " value; only '" + accepted + "' is accepted"));
    }
    return value;
  }

  String write(T value) {
    return syntax.writer().apply(value);
  }
}
