package dev.millrace.broker.internal.handler.admin;

import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** A command as {@code COMMAND INFO} describes it. */
final class CommandInfo {
  private CommandInfo() {}

  static void write(ReplySink reply, CommandSpec spec) {
    List<KeySpec> keySpecs = spec.keys().stream().flatMap(CommandInfo::asRedisHasIt).toList();
    List<KeySpec.Range> fixed = fixedKeys(keySpecs);
    List<String> flags = new ArrayList<>();
    Arrays.stream(Flag.values())
        .filter(flag -> flag.isShown() && spec.has(flag))
        .forEach(flag -> flags.add(Names.of(flag)));
    if (fixed.size() < keySpecs.size()) {
      flags.add("movablekeys");
    }
    reply.array(10);
    reply.bulk(spec.name());
    reply.integer(spec.arity());
    Names.writeSet(reply, flags);
    reply.integer(fixed.isEmpty() ? 0 : fixed.get(0).first());
    reply.integer(fixed.isEmpty() ? 0 : fixed.get(fixed.size() - 1).last());
    reply.integer(fixed.isEmpty() ? 0 : fixed.get(0).step());
    Names.writeSet(
        reply, spec.categories().stream().map(category -> "@" + Names.of(category)).toList());
    reply.set(0);
    reply.set(keySpecs.size());
    keySpecs.forEach(keys -> writeKeySpec(reply, keys));
    if (spec.subcommands().isEmpty()) {
      reply.set(0);
    } else {
      reply.array(spec.subcommands().size());
      spec.subcommands().forEach(subcommand -> write(reply, subcommand));
    }
  }

  /** Redis's key specs cannot say "either of two", so such a spec is reported as both. */
  private static Stream<KeySpec> asRedisHasIt(KeySpec keys) {
    return keys instanceof KeySpec.Migrated
        ? Stream.of(KeySpec.at(KeySpec.Migrated.SINGLE, keys.use()), keys)
        : Stream.of(keys);
  }

  /** The adjoining ranges that the older triple of first, last and step can express. */
  private static List<KeySpec.Range> fixedKeys(List<KeySpec> keySpecs) {
    List<KeySpec.Range> fixed = new ArrayList<>();
    for (KeySpec keys : keySpecs) {
      if (keys instanceof KeySpec.Range range
          && (fixed.isEmpty()
              || (range.step() == 1 && range.first() == fixed.get(fixed.size() - 1).last() + 1))) {
        fixed.add(range);
      }
    }
    return fixed;
  }

  private static void writeKeySpec(ReplySink reply, KeySpec keys) {
    reply.map(3);
    reply.bulk("flags");
    Names.writeSet(reply, keys.use().words());
    if (keys instanceof KeySpec.Range range) {
      beginAtIndex(reply, range.first());
      findRange(
          reply, range.last() < 0 ? range.last() : range.last() - range.first(), range.step(), 0);
    } else if (keys instanceof KeySpec.Counted counted) {
      beginAtIndex(reply, counted.countPosition());
      beginStep(reply, "find_keys", "keynum", 3);
      Names.writeField(reply, "keynumidx", 0);
      Names.writeField(reply, "firstkey", 1);
      Names.writeField(reply, "keystep", counted.step());
    } else if (keys instanceof KeySpec.OneAfter one) {
      beginAtKeyword(reply, one.keyword(), one.start());
      findRange(reply, 0, 1, 0);
    } else if (keys instanceof KeySpec.Migrated) {
      beginAtKeyword(reply, "KEYS", -2);
      findRange(reply, -1, 1, 0);
    } else if (keys instanceof KeySpec.Derived) {
      beginStep(reply, "begin_search", "unknown", 0);
      beginStep(reply, "find_keys", "unknown", 0);
    } else {
      KeySpec.HalfAfter half = (KeySpec.HalfAfter) keys;
      beginAtKeyword(reply, half.keyword(), half.start());
      findRange(reply, -1, 1, 2);
    }
  }

  private static void beginAtKeyword(ReplySink reply, String keyword, int start) {
    beginStep(reply, "begin_search", "keyword", 2);
    Names.writeField(reply, "keyword", keyword);
    Names.writeField(reply, "startfrom", start);
  }

  private static void beginAtIndex(ReplySink reply, int index) {
    beginStep(reply, "begin_search", "index", 1);
    Names.writeField(reply, "index", index);
  }

  private static void findRange(ReplySink reply, int lastKey, int step, int divisor) {
    beginStep(reply, "find_keys", "range", 3);
    Names.writeField(reply, "lastkey", lastKey);
    Names.writeField(reply, "keystep", step);
    Names.writeField(reply, "limit", divisor);
  }

  private static void beginStep(ReplySink reply, String step, String type, int fieldCount) {
    reply.bulk(step);
    reply.map(2);
    Names.writeField(reply, "type", type);
    reply.bulk("spec");
    reply.map(fieldCount);
  }
}
