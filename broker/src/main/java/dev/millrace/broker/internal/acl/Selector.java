package dev.millrace.broker.internal.acl;

import static dev.millrace.broker.internal.acl.RuleException.SYNTAX;
import static dev.millrace.broker.internal.acl.RuleException.require;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Glob;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.command.Channels;
import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.command.Reach;
import java.util.BitSet;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One set of commands, keys and channels. A command must fit one of its user's as a whole. */
public final class Selector {
  private static final String AFTER_STAR =
      "Adding a pattern after the * pattern (or the 'all%1$s' flag) is not valid and does not have"
          + " any effect. Try 'reset%1$s' to start with an empty list of %2$s";

  private static final int OBJECT_BYTES = Heap.objectBytes(400);
  private static final int RULE_BYTES = Heap.objectBytes(88);

  private final CommandRules commands;
  private final Map<String, KeyRule> keys = new LinkedHashMap<>();
  private final Set<String> channels = new LinkedHashSet<>();
  private boolean allKeys;
  private boolean allChannels;

  Selector(CommandTable table, boolean allChannels) {
    commands = new CommandRules(table);
    this.allChannels = allChannels;
  }

  Selector(Selector original) {
    commands = new CommandRules(original.commands);
    keys.putAll(original.keys);
    channels.addAll(original.channels);
    allKeys = original.allKeys;
    allChannels = original.allChannels;
  }

  /** Whether the text can stand as one word in an ACL file. */
  static boolean isOneWord(String text) {
    return text.chars().noneMatch(letter -> " \t\n\r\f\013\0".indexOf(letter) >= 0);
  }

  public List<String> commandRules() {
    return commands.describe();
  }

  public List<String> keyRules() {
    return allKeys ? List.of("~*") : keys.values().stream().map(KeyRule::toString).toList();
  }

  public List<String> channelRules() {
    return allChannels ? List.of("&*") : channels.stream().map(glob -> "&" + glob).toList();
  }

  long heapBytes() {
    // A key's pattern is kept as text and as bytes.
    return OBJECT_BYTES
        + Stream.of(keys.keySet(), keys.keySet(), channels, commandRules())
            .flatMap(Collection::stream)
            .mapToLong(rule -> RULE_BYTES + (long) rule.length())
            .sum();
  }

  /** The rules that make it, whatever {@code acl-pubsub-default} says. */
  String describe() {
    List<String> reset = allChannels ? List.of() : List.of("resetchannels");
    return Stream.of(keyRules(), reset, channelRules(), commandRules())
        .flatMap(List::stream)
        .collect(Collectors.joining(" "));
  }

  void apply(String rule) {
    String lowerCase = rule.toLowerCase(Locale.ROOT);
    switch (lowerCase) {
      case "allkeys", "~*", "resetkeys" -> {
        keys.clear();
        allKeys = !lowerCase.equals("resetkeys");
      }
      case "allchannels", "&*", "resetchannels" -> {
        channels.clear();
        allChannels = !lowerCase.equals("resetchannels");
      }
      // Valkey writes this into every user. Here a user always has all databases.
      case "alldbs" -> {}
      case "allcommands", "nocommands" -> commands.add(lowerCase.equals("allcommands"), "@all");
      default -> {
        require(
            !lowerCase.equals("resetdbs") && !lowerCase.startsWith("db="),
            "Millrace cannot limit a user to some databases; limit its keys instead");
        switch (rule.charAt(0)) {
          case '+', '-' -> commands.add(rule.charAt(0) == '+', lowerCase.substring(1));
          case '~', '%' -> addKeys(rule);
          case '&' -> addChannels(rule.substring(1));
          default -> throw new RuleException(SYNTAX);
        }
      }
    }
  }

  boolean readsEveryKey() {
    return allKeys
        || keys.values().stream().anyMatch(rule -> rule.reads && rule.pattern.equals("*"));
  }

  boolean allowsEverything() {
    return allKeys && allChannels && commands.allowAll();
  }

  /** Why it refuses a command that also affects these keys, or null if it allows it. */
  @Nullable Denial check(CommandSpec spec, byte[][] args, List<Reach> reaches) {
    if (!commands.allow(spec, args)) {
      return new Denial(Denial.Reason.COMMAND, spec.name(), 0);
    }
    Denial denial = allChannels ? null : checkChannels(spec.channels(), args);
    return denial != null || allKeys ? denial : checkKeys(spec, args, reaches);
  }

  boolean allowsKey(byte[] key, KeyUse use) {
    for (KeyRule rule : keys.values()) {
      if (rule.covers(key, use)) {
        return true;
      }
    }
    return allKeys;
  }

  /** A pattern is allowed only by a rule with the very same text. */
  boolean allowsChannel(byte[] name, boolean isPattern) {
    return allChannels
        || (isPattern
            ? channels.contains(Bytes.text(name))
            : channels.stream().anyMatch(glob -> Glob.matches(Bytes.of(glob), name)));
  }

  private @Nullable Denial checkKeys(CommandSpec spec, byte[][] args, List<Reach> reaches) {
    // Arguments that do not fit a key spec are left for the handler to refuse.
    BitSet refused = new BitSet(0);
    for (KeySpec keySpec : spec.keys()) {
      KeyUse use = spec.useOf(keySpec, args);
      if (use == KeyUse.NOT_A_KEY) {
        continue;
      }
      keySpec.locate(
          args,
          position -> {
            if (!allowsKey(args[position], use)) {
              refused.set(position);
            }
          });
      int first = refused.nextSetBit(0);
      if (first >= 0) {
        return Denial.of(Denial.Reason.KEY, args[first], first);
      }
    }
    for (Reach reach : reaches) {
      if (keys.values().stream().noneMatch(rule -> rule.covers(reach))) {
        String suffix = reach.extent() == Reach.Extent.PREFIX ? "*" : "";
        return Denial.of(
            Denial.Reason.KEY, Bytes.of(Bytes.text(reach.name()) + suffix), args.length);
      }
    }
    return null;
  }

  private @Nullable Denial checkChannels(Channels declared, byte[][] args) {
    int last = declared.lastPosition(args);
    for (int position = 1; position <= last; position++) {
      if (!allowsChannel(args[position], declared == Channels.PATTERNS)) {
        return Denial.of(Denial.Reason.CHANNEL, args[position], position);
      }
    }
    return null;
  }

  private void addKeys(String rule) {
    require(!allKeys, AFTER_STAR.formatted("keys", "patterns"));
    int tilde = rule.indexOf('~');
    require(tilde >= 0 && isOneWord(rule), SYNTAX);
    String letters = tilde == 0 ? "RW" : rule.substring(1, tilde).toUpperCase(Locale.ROOT);
    require(List.of("R", "W", "RW", "WR").contains(letters), SYNTAX);
    String pattern = rule.substring(tilde + 1);
    KeyRule known = keys.getOrDefault(pattern, new KeyRule(pattern, false, false));
    KeyRule merged =
        new KeyRule(
            pattern, known.reads || letters.contains("R"), known.writes || letters.contains("W"));
    keys.put(pattern, merged);
    // A rule that is written out as ~* must count as all keys, because that is what it means when
    // it is read back.
    allKeys = merged.toString().equals("~*");
  }

  private void addChannels(String glob) {
    require(!allChannels, AFTER_STAR.formatted("channels", "channels"));
    require(isOneWord(glob), SYNTAX);
    channels.add(glob);
  }
}
