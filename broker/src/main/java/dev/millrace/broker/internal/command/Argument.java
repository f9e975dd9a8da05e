package dev.millrace.broker.internal.command;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One part of a command's {@linkplain Declaration#syntax syntax}, in the shape of {@code COMMAND
 * DOCS}.
 *
 * @param type {@code pure-token}, {@code oneof}, {@code block}, or the type of a value
 * @param token the keyword that comes first
 * @param repeatsToken whether the keyword comes again with each repetition
 * @param parts of a {@code oneof} or {@code block}
 */
public record Argument(
    String name,
    String type,
    @Nullable String token,
    boolean optional,
    boolean repeats,
    boolean repeatsToken,
    List<Argument> parts) {

  /**
   * Reads a syntax text.
   *
   * @throws IllegalArgumentException if it is malformed
   */
  public static List<Argument> parse(String syntax) {
    return new SyntaxParser(syntax).parse();
  }
}
