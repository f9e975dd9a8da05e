package dev.millrace.broker.internal.command;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Turns a {@linkplain Declaration#syntax syntax text} into arguments. */
final class SyntaxParser {
  private static final Pattern PIECE =
      Pattern.compile("\\.\\.\\.|[\\[\\]()|]|(?:(?!\\.\\.\\.)[^\\s\\[\\]()|])+");
  private static final Set<String> SEQUENCE_ENDS = Set.of("|", "]", ")");
  private static final Map<String, String> TYPES =
      Map.of(
          "key",
          "key",
          "pattern",
          "pattern",
          "int",
          "integer",
          "double",
          "double",
          "time",
          "unix-time");
  private static final String KEYWORD = "pure-token";

  private final String syntax;
  private final Deque<String> pieces = new ArrayDeque<>();

  SyntaxParser(String syntax) {
    this.syntax = syntax;
    PIECE.matcher(syntax).results().forEach(piece -> pieces.add(piece.group()));
  }

  List<Argument> parse() {
    List<Argument> arguments = pieces.isEmpty() ? List.of() : alternatives();
    require(pieces.isEmpty());
    return arguments;
  }

  /** The parts of a lone sequence, or one choice among several. */
  private List<Argument> alternatives() {
    List<Argument> first = sequence();
    List<Argument> choices = new ArrayList<>(List.of(join(first)));
    while (take("|")) {
      choices.add(join(sequence()));
    }
    return choices.size() == 1 ? first : List.of(compound("oneof", choices));
  }

  private List<Argument> sequence() {
    List<Argument> parts = new ArrayList<>();
    while (!pieces.isEmpty() && !SEQUENCE_ENDS.contains(pieces.getFirst())) {
      parts.add(item());
    }
    require(!parts.isEmpty());
    return parts;
  }

  private Argument item() {
    String piece = pieces.removeFirst();
    boolean optional = piece.equals("[");
    Argument item;
    if (optional || piece.equals("(")) {
      item = join(alternatives());
      require(take(optional ? "]" : ")"));
    } else {
      item = word(piece);
    }
    boolean repeats = take("...");
    boolean repeatsToken = repeats && item.token() != null && !item.type().equals(KEYWORD);
    return new Argument(
        item.name(),
        item.type(),
        item.token(),
        item.optional() || optional,
        item.repeats() || repeats,
        item.repeatsToken() || repeatsToken,
        item.parts());
  }

  private Argument word(String word) {
    require(!word.equals("..."));
    if (word.equals(word.toUpperCase(Locale.ROOT))) {
      return new Argument(
          word.toLowerCase(Locale.ROOT), KEYWORD, word, false, false, false, List.of());
    }
    String[] nameAndType = word.split(":", 2);
    String name = nameAndType[0];
    String implied = name.equals("key") || name.equals("pattern") ? name : "string";
    require(nameAndType.length == 1 || TYPES.containsKey(nameAndType[1]));
    String type = nameAndType.length == 1 ? implied : TYPES.getOrDefault(nameAndType[1], implied);
    return new Argument(name, type, null, false, false, false, List.of());
  }

  /** Makes one argument of a sequence. A keyword at its start becomes the token of the rest. */
  private static Argument join(List<Argument> parts) {
    Argument first = parts.get(0);
    if (parts.size() == 1) {
      return first;
    }
    Argument second = parts.get(1);
    if (!first.type().equals(KEYWORD)
        || first.optional()
        || second.optional()
        || second.token() != null) {
      return compound("block", parts);
    }
    Argument rest = join(parts.subList(1, parts.size()));
    return new Argument(
        rest.name(), rest.type(), first.token(), false, rest.repeats(), false, rest.parts());
  }

  private static Argument compound(String type, List<Argument> parts) {
    String name = parts.stream().map(Argument::name).collect(Collectors.joining("-"));
    return new Argument(name, type, null, false, false, false, List.copyOf(parts));
  }

  private boolean take(String piece) {
    return piece.equals(pieces.peekFirst()) && pieces.remove(piece);
  }

  private void require(boolean condition) {
    if (!condition) {
      throw new IllegalArgumentException("malformed syntax: " + syntax);
    }
  }
}
