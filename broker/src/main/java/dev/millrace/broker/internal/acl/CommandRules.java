package dev.millrace.broker.internal.acl;

import static dev.millrace.broker.internal.acl.RuleException.SYNTAX;
import static dev.millrace.broker.internal.acl.RuleException.UNKNOWN_NAME;
import static dev.millrace.broker.internal.acl.RuleException.require;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Category;
import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.command.ForeignCommands;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;

/** Which commands a selector allows. The last rule that names a command decides. */
final class CommandRules {
  private final CommandTable table;
  private final List<Rule> rules = new ArrayList<>();

  /**
   * A cache with the ids of the commands that were found to be allowed whatever their arguments.
   */
  private final BitSet knownAllowed = new BitSet();

  private boolean allowsByDefault;

  /** The name is that of a category, a command, a subcommand, or a command and first argument. */
  private record Rule(boolean allows, String name) {
    boolean names(CommandSpec spec) {
      return name.startsWith("@")
          ? spec.categories().contains(Category.named(name.substring(1)))
          : isWithin(spec.name(), name);
    }

    @Override
    public String toString() {
      return (allows ? "+" : "-") + name;
    }
  }

  CommandRules(CommandTable table) {
    this.table = table;
  }

  CommandRules(CommandRules original) {
    this(original.table);
    rules.addAll(original.rules);
    allowsByDefault = original.allowsByDefault;
  }

  /** The name is in lower case. */
  void add(boolean allows, String name) {
    if (name.equals("@all")) {
      rules.clear();
      allowsByDefault = allows;
    } else {
      checkName(allows, name);
      rules.removeIf(rule -> isWithin(rule.name, name));
      rules.add(new Rule(allows, name));
    }
    knownAllowed.clear();
  }

  boolean allowAll() {
    for (Rule rule : rules) {
      if (!rule.allows) {
        return false;
      }
    }
    return allowsByDefault;
  }

  boolean allow(CommandSpec spec, byte[][] args) {
    if (knownAllowed.get(spec.id()) || spec.has(Flag.NO_AUTH)) {
      return true;
    }
    String withArgument = args.length > 1 ? spec.name() + "|" + Bytes.text(args[1]) : "";
    for (int index = rules.size() - 1; index >= 0; index--) {
      Rule rule = rules.get(index);
      if (rule.names(spec)) {
        knownAllowed.set(spec.id(), rule.allows);
        return rule.allows;
      }
      if (rule.allows && rule.name.equalsIgnoreCase(withArgument)) {
        return true;
      }
    }
    knownAllowed.set(spec.id(), allowsByDefault);
    return allowsByDefault;
  }

  List<String> describe() {
    return Stream.concat(Stream.of(new Rule(allowsByDefault, "@all")), rules.stream())
        .map(Rule::toString)
        .toList();
  }

  private void checkName(boolean allows, String name) {
    String[] words = name.split("\\|", -1);
    if (name.startsWith("@")) {
      require(
          Category.named(name.substring(1)) != null || ForeignCommands.contains(name),
          UNKNOWN_NAME);
      return;
    }
    require(Selector.isOneWord(name), SYNTAX);
    CommandSpec command = table.findDeclared(Bytes.of(words[0]));
    if (command == null) {
      require(ForeignCommands.contains(words[0]), UNKNOWN_NAME);
    } else if (words.length > 1 && !ForeignCommands.contains(name)) {
      require(!allows || !name.endsWith("|"), SYNTAX);
      boolean isSubcommand =
          command.subcommands().stream().anyMatch(sub -> isWithin(name, sub.name()));
      require(
          !(allows && isSubcommand && words.length > 2),
          "Allowing first-arg of a subcommand is not supported");
      require(
          words.length == 2 && (isSubcommand || (allows && command.subcommands().isEmpty())),
          UNKNOWN_NAME);
    }
  }

  private static boolean isWithin(String name, String outer) {
    return name.startsWith(outer)
        && (name.length() == outer.length() || name.charAt(outer.length()) == '|');
  }
}
