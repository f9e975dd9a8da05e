package dev.millrace.broker.internal.command;

import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * All that is known of a command. Dispatch, {@code COMMAND}, the reference page and the generator
 * of the differential test derive from it.
 *
 * @param id its place in {@link CommandTable#all}
 * @param name in lower case; {@code config|get} for a subcommand
 * @param arity the number of arguments with the name; if negative, at least that many
 * @param keyUseByCall see {@link Declaration#keyUseByCall}
 * @param indirectKeys null for the default; see {@link Declaration#indirectKeys}
 * @param syntax the arguments; see {@link Declaration#syntax}
 */
public record CommandSpec(
    int id,
    String name,
    Group group,
    int arity,
    long flagBits,
    Set<Category> extraCategories,
    List<KeySpec> keys,
    @Nullable Function<byte[][], KeyUse> keyUseByCall,
    @Nullable IndirectKeys indirectKeys,
    Channels channels,
    Secrets secrets,
    String syntax,
    String summary,
    List<CommandSpec> subcommands,
    Handler handler) {

  public boolean has(Flag flag) {
    return (flagBits & flag.bit()) != 0;
  }

  public boolean accepts(int argumentCount) {
    return arity > 0 ? argumentCount == arity : argumentCount >= -arity;
  }

  /** How this call uses some of its keys. A few commands declare more than a call may need. */
  public KeyUse useOf(KeySpec keys, byte[][] args) {
    return keyUseByCall == null ? keys.use() : keyUseByCall.apply(args);
  }

  /** Where a call tends to have a key, or a position beyond all arguments. It is only a guess. */
  public int likelyKeyPosition() {
    KeySpec first = keys.isEmpty() ? null : keys.get(0);
    if (first instanceof KeySpec.Range range) {
      return range.first();
    }
    return first instanceof KeySpec.Counted counted
        ? counted.countPosition() + 1
        : Integer.MAX_VALUE;
  }

  public boolean isSubcommand() {
    return name.indexOf('|') >= 0;
  }

  /** The syntax without its types, as people read it. */
  public String displaySyntax() {
    return syntax.replaceAll(":[a-z]+", "");
  }

  public Set<Category> categories() {
    Set<Category> categories = EnumSet.of(has(Flag.FAST) ? Category.FAST : Category.SLOW);
    categories.addAll(extraCategories);
    // SORT is documented among the generic commands, but works on values rather than keys.
    boolean worksOnValues = group == Group.GENERIC && extraCategories.contains(Category.LIST);
    if (group.category != null && subcommands.isEmpty() && !worksOnValues) {
      categories.add(group.category);
    }
    if (has(Flag.WRITE)) {
      categories.add(Category.WRITE);
    }
    if (has(Flag.READONLY) && group != Group.SCRIPTING) {
      categories.add(Category.READ);
    }
    if (has(Flag.ADMIN)) {
      categories.addAll(Set.of(Category.ADMIN, Category.DANGEROUS));
    }
    if (has(Flag.PUBSUB)) {
      categories.add(Category.PUBSUB);
    }
    if (has(Flag.BLOCKING)) {
      categories.add(Category.BLOCKING);
    }
    return categories;
  }
}
