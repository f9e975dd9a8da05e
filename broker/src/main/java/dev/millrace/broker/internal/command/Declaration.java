package dev.millrace.broker.internal.command;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Builds a {@link CommandSpec}. Whatever other code must know of a command is said here, so that no
 * code needs to know it by name.
 */
public final class Declaration {
  private final Group group;
  private final String name;
  private final int arity;
  private final Handler handler;
  private final List<Declaration> subcommands = new ArrayList<>();
  private long flagBits;
  private Flag[] subcommandFlags = {};
  private Set<Category> categories = Set.of();
  private List<KeySpec> keys = List.of();
  private @Nullable Function<byte[][], KeyUse> keyUseByCall;
  private @Nullable IndirectKeys indirectKeys;
  private @Nullable Channels channels;
  private Secrets secrets = Secrets.NONE;
  private String syntax = "";
  private String summary = "";

  Declaration(Group group, String name, int arity, Handler handler) {
    this.group = group;
    this.name = name.toLowerCase(Locale.ROOT);
    this.arity = arity;
    this.handler = handler;
  }

  /**
   * Gives the arguments, such as {@code key value [NX|XX] [EX seconds:int] (score:double
   * member)...}
   *
   * <p>A word in upper case is a keyword. Any other is an argument, with a type after a colon:
   * {@code key}, {@code int}, {@code double}, {@code time} (Unix time) or {@code pattern}. Without
   * one it is a string, unless it is named {@code key} or {@code pattern}. Brackets make a part
   * optional, parentheses group, a bar separates alternatives and three dots repeat.
   */
  public Declaration syntax(String syntax) {
    this.syntax = syntax;
    return this;
  }

  /** One sentence, for {@code HELP} and the reference page. */
  public Declaration summary(String summary) {
    this.summary = summary;
    return this;
  }

  /** Adds flags. */
  public Declaration flags(Flag... flags) {
    for (Flag flag : flags) {
      flagBits |= flag.bit();
    }
    return this;
  }

  /** Gives flags to every subcommand, including {@code HELP}. */
  public Declaration subcommandFlags(Flag... flags) {
    subcommandFlags = flags.clone();
    return this;
  }

  /** Names the categories that do not follow from the group and the flags. */
  public Declaration categories(Category... categories) {
    this.categories = Set.of(categories);
    return this;
  }

  public Declaration keys(KeySpec... keys) {
    this.keys = List.of(keys);
    return this;
  }

  /** Says that the first argument is the only key. */
  public Declaration key(KeyUse use) {
    return keys(KeySpec.at(1, use));
  }

  /**
   * For a command whose options decide which rights it needs to its keys. The function gives the
   * use that one call makes of them, while the key specs give the most that any call may need.
   */
  public Declaration keyUseByCall(Function<byte[][], KeyUse> use) {
    keyUseByCall = use;
    return this;
  }

  /**
   * Says which keys a call affects beside those that it names. The default is the safe one for any
   * write: a key that it writes may hold a job queue, so the user must also be allowed to write the
   * queues of all parents of that queue's jobs.
   */
  public Declaration indirectKeys(IndirectKeys indirectKeys) {
    this.indirectKeys = indirectKeys;
    return this;
  }

  /** Says which arguments are channels. A command flagged {@link Flag#PUBSUB} must call this. */
  public Declaration channels(Channels channels) {
    this.channels = channels;
    return this;
  }

  /** Says which arguments are passwords or the like. */
  public Declaration secrets(Secrets secrets) {
    this.secrets = secrets;
    return this;
  }

  /** Declares a subcommand. Its arity and key positions count both names. */
  public Declaration subcommand(String subcommand, int arity, Handler handler) {
    Declaration declaration = new Declaration(group, name + "|" + subcommand, arity, handler);
    subcommands.add(declaration);
    return declaration;
  }

  /** Builds this and its subcommands, and adds them all to {@code all}. */
  CommandSpec build(List<CommandSpec> all) {
    if (channels == null && (flagBits & Flag.PUBSUB.bit()) != 0) {
      throw new IllegalStateException(name + " must declare its channels, or Channels.NONE");
    }
    List<CommandSpec> children = new ArrayList<>();
    if (!subcommands.isEmpty()) {
      subcommand("help", 2, call -> Help.write(call, name, children))
          .summary("Lists the subcommands.")
          .flags(Flag.LOADING, Flag.STALE)
          .categories(categories.toArray(Category[]::new));
    }
    for (Declaration subcommand : subcommands) {
      children.add(subcommand.flags(subcommandFlags).build(all));
    }
    CommandSpec spec =
        new CommandSpec(
            all.size(),
            name,
            group,
            arity,
            flagBits,
            categories,
            keys,
            keyUseByCall,
            indirectKeys,
            channels == null ? Channels.NONE : channels,
            secrets,
            syntax,
            summary,
            List.copyOf(children),
            handler);
    all.add(spec);
    return spec;
  }
}
