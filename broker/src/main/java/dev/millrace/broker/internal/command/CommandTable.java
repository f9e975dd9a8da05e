package dev.millrace.broker.internal.command;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.session.Session;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Every command. Only the engine's holder may call.
 *
 * <p>Declaring them all loads hundreds of classes, which would be most of a test's start-up. So
 * families may be {@linkplain #defer deferred} until a name is sought that is not yet known.
 */
public final class CommandTable {
  /** Above every {@link CommandSpec#id}. */
  public static final int CAPACITY = 1024;

  private static final int SLOTS = 2 * CAPACITY;
  private static final int MAX_NAME_BYTES = 32;
  private static final long HASH_FACTOR = 0x9E3779B97F4A7C15L;

  private final Queue<Runnable> deferred = new ArrayDeque<>();
  private final List<Declaration> declarations = new ArrayList<>();
  private final List<CommandSpec> all = new ArrayList<>();
  private final @Nullable CommandSpec[] slots = new CommandSpec[SLOTS];
  private final byte[][] slotNames = new byte[SLOTS][];
  private final long[] slotEndings = new long[SLOTS];

  /** The commands that {@link #rename} has moved or disabled, by their declared names. */
  private final Map<String, CommandSpec> renamed = new HashMap<>();

  private int maxNameBytes = MAX_NAME_BYTES;

  /** Declares commands of one group. */
  public final class Family {
    private final Group group;

    private Family(Group group) {
      this.group = group;
    }

    public Declaration add(String name, int arity, Handler handler) {
      Declaration declaration = new Declaration(group, name, arity, handler);
      declarations.add(declaration);
      return declaration;
    }

    /** Declares a command that only holds subcommands. It gets {@code HELP} by itself. */
    public Declaration container(String name) {
      return add(
          name,
          -2,
          call -> {
            throw ErrorReply.wrongArity(call.spec().name());
          });
    }
  }

  public Family family(Group group) {
    return new Family(group);
  }

  /** Adds a step that installs families. Steps run in the order that they were added. */
  public void defer(Runnable installation) {
    deferred.add(installation);
  }

  /** Runs every step that is still deferred. */
  public void complete() {
    while (!deferred.isEmpty()) {
      installNext();
    }
  }

  /** Commands and subcommands, by id. */
  public List<CommandSpec> all() {
    complete();
    return Collections.unmodifiableList(all);
  }

  /** The command that a session began last, or null if there was none or it was unknown. */
  public @Nullable CommandSpec lastCommandOf(Session session) {
    int id = session.lastCommandId();
    return id == Session.NO_COMMAND ? null : all.get(id);
  }

  /** The command that clients call by this name, in any letter case. */
  public @Nullable CommandSpec find(byte[] name) {
    if (name.length > maxNameBytes) {
      return null;
    }
    CommandSpec spec = slots[slotOf(name)];
    while (spec == null && !deferred.isEmpty()) {
      installNext();
      spec = slots[slotOf(name)];
    }
    return spec;
  }

  /** As {@link #find}, but a command that was renamed or disabled has its declared name too. */
  public @Nullable CommandSpec findDeclared(byte[] name) {
    CommandSpec spec =
        renamed.isEmpty() || name.length > MAX_NAME_BYTES
            ? null
            : renamed.get(Bytes.text(name).toLowerCase(Locale.ROOT));
    return spec != null ? spec : find(name);
  }

  /** The command or subcommand that these arguments call. */
  public @Nullable CommandSpec resolve(byte[][] args) {
    return narrow(find(args[0]), args);
  }

  /** As {@link #resolve}, for a caller in this process, which goes by the declared names. */
  public @Nullable CommandSpec resolveDeclared(byte[][] args) {
    return narrow(findDeclared(args[0]), args);
  }

  /** The commands and subcommands that clients can call. */
  public List<CommandSpec> enabled() {
    complete();
    Set<String> names = new HashSet<>();
    Arrays.stream(slots).filter(Objects::nonNull).forEach(spec -> names.add(spec.name()));
    return all.stream().filter(spec -> names.contains(spec.name().split("\\|", 2)[0])).toList();
  }

  /**
   * Has clients and scripts call a command by another name, or not at all if that is empty.
   *
   * @throws IllegalArgumentException if there is no such command, or the new name is taken
   */
  public void rename(String oldName, String newName) {
    complete();
    CommandSpec spec = find(Bytes.of(oldName));
    if (spec == null) {
      if (ForeignCommands.contains(oldName.toLowerCase(Locale.ROOT))) {
        return;
      }
      throw new IllegalArgumentException("there is no such command");
    }
    renamed.put(spec.name(), spec);
    // Emptying one slot would hide the names that had probed past it.
    @Nullable CommandSpec[] before = slots.clone();
    byte[][] namesBefore = slotNames.clone();
    Arrays.fill(slots, null);
    Arrays.fill(slotNames, null);
    for (int slot = 0; slot < SLOTS; slot++) {
      CommandSpec other = before[slot];
      if (other != null && other.id() != spec.id()) {
        place(namesBefore[slot], other);
      }
    }
    if (!newName.isEmpty() && !place(Bytes.of(newName), spec)) {
      throw new IllegalArgumentException("another command has the new name");
    }
  }

  private static @Nullable CommandSpec narrow(@Nullable CommandSpec spec, byte[][] args) {
    if (spec == null || args.length == 1 || spec.subcommands().isEmpty()) {
      return spec;
    }
    String name = spec.name() + "|" + Bytes.excerpt(args[1], MAX_NAME_BYTES);
    for (CommandSpec subcommand : spec.subcommands()) {
      if (subcommand.name().equalsIgnoreCase(name)) {
        return subcommand;
      }
    }
    return null;
  }

  /** Redis's error for arguments that {@link #resolve} to nothing. */
  public String unknownCommandError(byte[][] args) {
    int quotedBytes = 128;
    String name = Bytes.excerpt(args[0], quotedBytes);
    if (find(args[0]) != null) {
      return "ERR unknown subcommand '%s'. Try %s HELP."
          .formatted(Bytes.excerpt(args[1], quotedBytes), name.toUpperCase(Locale.ROOT));
    }
    StringBuilder quoted = new StringBuilder();
    for (int i = 1; i < args.length && quoted.length() < quotedBytes; i++) {
      String excerpt = Bytes.excerpt(args[i], quotedBytes - quoted.length());
      quoted.append('\'').append(excerpt).append("' ");
    }
    return "ERR unknown command '"
        + name
        + (args.length > 1 ? "', with args beginning with: " + quoted : "'");
  }

  private void installNext() {
    deferred.remove().run();
    seal();
  }

  /** Makes the commands that have been declared so far known to {@link #find}. */
  public void seal() {
    for (Declaration declaration : declarations) {
      CommandSpec spec = declaration.build(all);
      if (!place(Bytes.of(spec.name()), spec)) {
        throw new IllegalStateException(spec.name() + " is declared twice");
      }
    }
    declarations.clear();
  }

  /** Returns false if the name is taken. */
  private boolean place(byte[] name, CommandSpec spec) {
    int slot = slotOf(name);
    if (slots[slot] != null) {
      return false;
    }
    byte[] upperCase = new byte[name.length];
    for (int i = 0; i < name.length; i++) {
      upperCase[i] = (byte) Bytes.toUpperCase(name[i]);
    }
    slots[slot] = spec;
    slotNames[slot] = upperCase;
    slotEndings[slot] = endingOf(name);
    maxNameBytes = Math.max(maxNameBytes, name.length);
    return true;
  }

  /** The name's slot, or the empty one where it would be. */
  private int slotOf(byte[] name) {
    long ending = endingOf(name);
    int slot = (int) ((ending * HASH_FACTOR) >>> Long.numberOfLeadingZeros(SLOTS - 1));
    for (byte[] known; (known = slotNames[slot]) != null; slot = (slot + 1) & (SLOTS - 1)) {
      if (slotEndings[slot] == ending
          && known.length == name.length
          && (name.length <= Long.BYTES || sameName(known, name))) {
        break;
      }
    }
    return slot;
  }

  /** The last eight letters in upper case, which for most names is all of them. */
  private static long endingOf(byte[] name) {
    long ending = 0;
    for (byte letter : name) {
      ending = ending << Byte.SIZE | (Bytes.toUpperCase(letter) & 0xFF);
    }
    return ending;
  }

  private static boolean sameName(byte[] upperCase, byte[] name) {
    for (int i = 0; i < name.length; i++) {
      if (upperCase[i] != Bytes.toUpperCase(name[i])) {
        return false;
      }
    }
    return true;
  }
}
