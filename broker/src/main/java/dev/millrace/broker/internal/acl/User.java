package dev.millrace.broker.internal.acl;

import static dev.millrace.broker.internal.acl.RuleException.require;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Digests;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.Reach;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A user's passwords and rules. One that is in use never changes: rules go to a copy. */
public final class User {
  private static final int HASH_DIGITS = 64;
  private static final int OBJECT_BYTES = Heap.objectBytes(360);
  private static final int PASSWORD_BYTES = Heap.objectBytes(152);

  private final String name;
  private final Supplier<Selector> blankSelector;
  private final Set<String> passwordHashes = new LinkedHashSet<>();

  /** The first is the root, which holds the rules outside parentheses. */
  private final List<Selector> selectors = new ArrayList<>();

  private boolean enabled;
  private boolean takesAnyPassword;
  private boolean skipsSanitizing;

  User(String name, Supplier<Selector> blankSelector) {
    this.name = name;
    this.blankSelector = blankSelector;
    selectors.add(blankSelector.get());
  }

  User(User original) {
    name = original.name;
    blankSelector = original.blankSelector;
    passwordHashes.addAll(original.passwordHashes);
    original.selectors.forEach(selector -> selectors.add(new Selector(selector)));
    enabled = original.enabled;
    takesAnyPassword = original.takesAnyPassword;
    skipsSanitizing = original.skipsSanitizing;
  }

  /** SHA-256, in hexadecimal. */
  static String hash(String password) {
    return HexFormat.of().formatHex(Digests.sha256().digest(Bytes.of(password)));
  }

  public String name() {
    return name;
  }

  public boolean takesAnyPassword() {
    return takesAnyPassword;
  }

  public List<String> flags() {
    String state = enabled ? "on" : "off";
    String sanitizing = skipsSanitizing ? "skip-sanitize-payload" : "sanitize-payload";
    return takesAnyPassword ? List.of(state, "nopass", sanitizing) : List.of(state, sanitizing);
  }

  public List<String> passwordHashes() {
    return List.copyOf(passwordHashes);
  }

  /** The selectors, starting with the root. */
  public List<Selector> selectors() {
    return Collections.unmodifiableList(selectors);
  }

  /** The name and the rules that make this user, with no password. */
  public String describe() {
    return name + " " + rules();
  }

  /** The rules that make this user out of a new one, with hashes for its passwords. */
  String rules() {
    StringJoiner words = new StringJoiner(" ");
    flags().forEach(words::add);
    passwordHashes.forEach(hash -> words.add("#" + hash));
    words.add(selectors.get(0).describe());
    selectors.stream().skip(1).forEach(selector -> words.add("(" + selector.describe() + ")"));
    return words.toString();
  }

  long heapBytes() {
    return OBJECT_BYTES
        + name.length()
        + (long) passwordHashes.size() * PASSWORD_BYTES
        + selectors.stream().mapToLong(Selector::heapBytes).sum();
  }

  /** Why the user may not run a command that also affects these keys, or null if they may. */
  @Nullable Denial check(CommandSpec spec, byte[][] args, List<Reach> reaches) {
    Denial closest = null;
    for (Selector selector : selectors) {
      Denial denial = selector.check(spec, args, reaches);
      if (denial == null) {
        return null;
      }
      if (closest == null || denial.position() > closest.position()) {
        closest = denial;
      }
    }
    return closest;
  }

  boolean isEnabled() {
    return enabled;
  }

  /** The time that it takes does not depend on how much of any hash is right. */
  boolean accepts(String passwordHash) {
    boolean found = takesAnyPassword;
    for (String known : passwordHashes) {
      found |= MessageDigest.isEqual(Bytes.of(known), Bytes.of(passwordHash));
    }
    return found && enabled;
  }

  void apply(String rule) {
    String keyword = rule.toLowerCase(Locale.ROOT);
    switch (keyword) {
      case "" -> {}
      case "on", "off" -> enabled = keyword.equals("on");
      case "sanitize-payload", "skip-sanitize-payload" ->
          skipsSanitizing = keyword.startsWith("skip");
      case "nopass", "resetpass" -> {
        passwordHashes.clear();
        takesAnyPassword = keyword.equals("nopass");
      }
      case "clearselectors" -> selectors.subList(1, selectors.size()).clear();
      case "reset" -> {
        List.of("off", "sanitize-payload", "resetpass", "clearselectors").forEach(this::apply);
        selectors.set(0, blankSelector.get());
      }
      default -> applyWithValue(rule, rule.substring(1));
    }
  }

  private void applyWithValue(String rule, String value) {
    switch (rule.charAt(0)) {
      case '>' -> addPassword(hash(value));
      case '#' -> addPassword(checkHash(value));
      case '<' -> removePassword(hash(value));
      case '!' -> removePassword(checkHash(value));
      case '(' -> {
        Selector selector = blankSelector.get();
        for (String word : Rules.words(value.substring(0, value.length() - 1))) {
          // In an ACL file, such a word would end the selector.
          require(!word.endsWith(")"), RuleException.SYNTAX);
          selector.apply(word);
        }
        selectors.add(selector);
      }
      default -> selectors.get(0).apply(rule);
    }
  }

  private void addPassword(String hash) {
    passwordHashes.add(hash);
    takesAnyPassword = false;
  }

  private void removePassword(String hash) {
    require(
        passwordHashes.remove(hash),
        "The password you are trying to remove from the user does not exist");
  }

  private static String checkHash(String hash) {
    require(
        hash.length() == HASH_DIGITS && hash.matches("[0-9a-f]*"),
        "The password hash must be exactly 64 characters and contain only lowercase hexadecimal"
            + " characters");
    return hash;
  }
}
