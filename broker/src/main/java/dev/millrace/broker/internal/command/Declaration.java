package dev.millrace.broker.internal.command;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** A {@link CommandSpec} in the making. */
public final class Declaration {
  private final Group group;
  private final String name;
  private final int arity;
  private final Handler handler;
  private final List<Declaration> subcommands = new ArrayList<>();
  private int flagBits;
  private Set<Category> categories = Set.of();
  private List<KeySpec> keys = List.of();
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

  /** Declares a subcommand. Its arity and key positions count both names. */
  public Declaration subcommand(String subcommand, int arity, Handler handler) {
    Declaration declaration = new Declaration(group, name + "|" + subcommand, arity, handler);
    subcommands.add(declaration);
    return declaration;
  }

  /** Builds this and its subcommands, and adds them all to {@code all}. */
  CommandSpec build(List<CommandSpec> all) {
    if (!subcommands.isEmpty()) {
      subcommand("help", 2, call -> Help.write(call, name))
          .summary("Lists the subcommands.")
          .flags(Flag.LOADING, Flag.STALE)
          .categories(categories.toArray(Category[]::new));
    }
    List<CommandSpec> children = new ArrayList<>();
    for (Declaration subcommand : subcommands) {
      children.add(subcommand.build(all));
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
            syntax,
            summary,
            List.copyOf(children),
            handler);
    all.add(spec);
    return spec;
  }
}
