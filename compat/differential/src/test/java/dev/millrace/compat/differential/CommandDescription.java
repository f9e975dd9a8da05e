package dev.millrace.compat.differential;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * What a server says about one command or subcommand.
 *
 * @param name such as {@code get} or {@code pubsub|channels}
 * @param info its entry in {@code COMMAND}
 */
record CommandDescription(String name, String group, List<Argument> arguments, Frame info) {
  private static final int SUBCOMMANDS = 9;

  /** Every command of the server, by name. Subcommands stand in for their container. */
  static SortedMap<String, CommandDescription> readAll(Server server) throws IOException {
    SortedMap<String, CommandDescription> all = new TreeMap<>();
    collect(server.control().call("COMMAND"), server.control().call("COMMAND", "DOCS"), all);
    return all;
  }

  private static void collect(Frame infos, Frame docs, Map<String, CommandDescription> all) {
    Map<String, Frame> docsByName = docs.asMap();
    for (Frame info : infos.items()) {
      String name = info.item(0).text();
      Map<String, Frame> fields = docsByName.get(name).asMap();
      if (fields.containsKey("subcommands")) {
        collect(info.item(SUBCOMMANDS), fields.get("subcommands"), all);
      } else {
        String group = fields.get("group").text();
        all.put(name, new CommandDescription(name, group, Argument.listIn(fields), info));
      }
    }
  }

  List<String> nameWords() {
    return List.of(name.split("\\|"));
  }

  long arity() {
    return info.item(1).number();
  }

  List<String> flags() {
    return info.item(2).texts();
  }

  /** The first key, the last key and the step between keys. */
  List<String> keyRange() {
    return info.texts().subList(3, 6);
  }

  List<String> categories() {
    return info.item(6).texts();
  }

  /** Each key specification's way to find its first key and the rest. */
  List<List<Frame>> keySearches() {
    return info.item(8).items().stream()
        .map(Frame::asMap)
        .map(spec -> List.of(spec.get("begin_search"), spec.get("find_keys")))
        .toList();
  }

  List<String> keywords() {
    return arguments.stream()
        .flatMap(Argument::flattened)
        .map(Argument::keyword)
        .filter(keyword -> !keyword.isEmpty())
        .distinct()
        .toList();
  }
}
