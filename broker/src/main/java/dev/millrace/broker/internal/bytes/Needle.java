package dev.millrace.broker.internal.bytes;

/** Text to look for in any ASCII letter case, in time linear in what is searched. */
public final class Needle {
  private final int[] letters;

  /** For each length matched, how much of it still matches after a mismatch. */
  private final int[] fallback;

  /** The text must not be empty. */
  public Needle(byte[] text) {
    letters = new int[text.length];
    fallback = new int[text.length + 1];
    for (int i = 0; i < text.length; i++) {
      letters[i] = Bytes.toUpperCase(text[i]);
      fallback[i + 1] = i == 0 ? 0 : extend(fallback[i], letters[i]);
    }
  }

  public boolean isIn(byte[] bytes, int from, int to) {
    int matched = 0;
    for (int i = from; i < to && matched < letters.length; i++) {
      matched = extend(matched, Bytes.toUpperCase(bytes[i]));
    }
    return matched == letters.length;
  }

  private int extend(int matched, int letter) {
    int length = matched;
    while (length > 0 && letters[length] != letter) {
      length = fallback[length];
    }
    return letters[length] == letter ? length + 1 : 0;
  }
}
