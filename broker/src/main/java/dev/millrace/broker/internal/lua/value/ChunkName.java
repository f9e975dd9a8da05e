package dev.millrace.broker.internal.lua.value;

/**
 * The name of a piece of source. Messages show {@code @name} and {@code =name} as the name alone,
 * and anything else as {@code [string "..."]}.
 */
public record ChunkName(String source) {
  public String inRuntimeErrors() {
    return shorten(60);
  }

  public String inSyntaxErrors() {
    return shorten(80);
  }

  private String shorten(int room) {
    int length = source.length();
    if (source.startsWith("=")) {
      return source.substring(1, Math.min(length, room));
    }
    if (source.startsWith("@")) {
      return length - 1 > room - 8
          ? "..." + source.substring(length - (room - 8))
          : source.substring(1);
    }
    int end = 0;
    while (end < Math.min(length, room - 17)
        && source.charAt(end) != '\n'
        && source.charAt(end) != '\r') {
      end++;
    }
    return "[string \"" + source.substring(0, end) + (end < length ? "...\"]" : "\"]");
  }
}
