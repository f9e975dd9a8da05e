package dev.millrace.broker.command;

import dev.millrace.broker.bytes.Bytes;
import dev.millrace.broker.reply.ErrorReply;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Every command. Families declare theirs before the engine starts; after that it never changes. */
public final class CommandTable {
  private static final int SLOTS = 2048;
  private static final int MAX_NAME_BYTES = 32;

  private final List<Declaration> declarations = new ArrayList<>();
  private final List<CommandSpec> all = new ArrayList<>();
  private final @Nullable CommandSpec[] slots = new CommandSpec[SLOTS];
  private final byte[][] slotNames = new byte[SLOTS][];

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

  /** Commands and subcommands, by id. */
  public List<CommandSpec> all() {
    return Collections.unmodifiableList(all);
  }

  /** The command of this name in any letter case. */
  public @Nullable CommandSpec find(byte[] name) {
    return name.length > MAX_NAME_BYTES ? null : slots[slotOf(name)];
  }

  /** The command or subcommand that these arguments call. */
  public @Nullable CommandSpec resolve(byte[][] args) {
    CommandSpec spec = find(args[0]);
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
  String unknownCommandError(byte[][] args) {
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

  void seal() {
    for (Declaration declaration : declarations) {
      CommandSpec spec = declaration.build(all);
      byte[] name = Bytes.of(spec.name().toUpperCase(Locale.ROOT));
      int slot = slotOf(name);
      if (slots[slot] != null) {
        throw new IllegalStateException(spec.name() + " is declared twice");
      }
      slots[slot] = spec;
      slotNames[slot] = name;
    }
    declarations.clear();
  }

  /** The name's slot, or the empty one where it would be. */
  private int slotOf(byte[] name) {
    int hash = 0;
    for (byte letter : name) {
      hash = hash * 31 + (letter | 0x20);
    }
    int slot = hash & (SLOTS - 1);
    while (slotNames[slot] != null && !sameName(slotNames[slot], name)) {
      slot = (slot + 1) & (SLOTS - 1);
    }
    return slot;
  }

  private static boolean sameName(byte[] upperCase, byte[] name) {
    if (upperCase.length != name.length) {
      return false;
    }
    for (int i = 0; i < name.length; i++) {
      if (upperCase[i] != Bytes.toUpperCase(name[i])) {
        return false;
      }
    }
    return true;
  }
}
