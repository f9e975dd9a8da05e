package dev.millrace.compat.differential;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A node of a command's argument tree, as {@code COMMAND DOCS} gives it.
 *
 * @param keyword the word that comes before the value; empty if there is none
 */
record Argument(
    String name, String type, String keyword, List<String> flags, List<Argument> children) {

  /** Reads the {@code arguments} field of a command or of an argument. */
  static List<Argument> listIn(Map<String, Frame> fields) {
    return field(fields, "arguments").items().stream().map(Argument::from).toList();
  }

  private static Argument from(Frame frame) {
    Map<String, Frame> fields = frame.asMap();
    return new Argument(
        field(fields, "name").text().toLowerCase(Locale.ROOT),
        field(fields, "type").text(),
        field(fields, "token").text().toUpperCase(Locale.ROOT),
        field(fields, "flags").texts(),
        listIn(fields));
  }

  private static Frame field(Map<String, Frame> fields, String name) {
    return fields.getOrDefault(name, Frame.scalar('$', ""));
  }

  /** This node and all below it. */
  Stream<Argument> flattened() {
    return Stream.concat(Stream.of(this), children.stream().flatMap(Argument::flattened));
  }
}
