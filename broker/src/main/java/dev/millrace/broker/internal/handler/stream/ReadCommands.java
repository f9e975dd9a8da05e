package dev.millrace.broker.internal.handler.stream;

import static dev.millrace.broker.internal.command.Flag.BLOCKING;
import static dev.millrace.broker.internal.command.Flag.CONSUMES;
import static dev.millrace.broker.internal.command.Flag.READONLY;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Blocking;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Interest;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.types.Value;
import dev.millrace.broker.internal.types.stream.ConsumerGroup;
import dev.millrace.broker.internal.types.stream.StreamId;
import dev.millrace.broker.internal.types.stream.StreamValue;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reading from several streams at once, and waiting for entries. */
final class ReadCommands {
  private static final String STREAMS_SYNTAX = " STREAMS key... id...";
  private static final String WAIT_SYNTAX = "[COUNT count:int] [BLOCK milliseconds:int]";

  private static final Blocking FOR_ENTRY =
      new Blocking(StreamValue.TYPE, Blocking.Mode.OBSERVING, ReplySink::nullArray);
  private static final Blocking FOR_GROUP_ENTRY =
      new Blocking(StreamValue.TYPE, Blocking.Mode.OBSERVING_LOSS, ReplySink::nullArray);

  private ReadCommands() {}

  static void declare(CommandTable.Family streams) {
    streams
        .add("XREAD", -4, ReadCommands::read)
        .syntax(WAIT_SYNTAX + STREAMS_SYNTAX)
        .summary("Gives the entries after an id in each stream, and may wait for one.")
        .flags(READONLY, BLOCKING)
        .keys(new KeySpec.HalfAfter("STREAMS", 1, KeyUse.READ));
    streams
        .add("XREADGROUP", -7, ReadCommands::readGroup)
        .syntax(
            "GROUP group consumer "
                + WAIT_SYNTAX
                + " [CLAIM min-idle-time:int] [NOACK]"
                + STREAMS_SYNTAX)
        .summary("Gives a consumer its group's new entries or its own pending ones, and may wait.")
        .flags(WRITE, BLOCKING, CONSUMES)
        .keys(new KeySpec.HalfAfter("STREAMS", 4, KeyUse.READ));
  }

  private static void read(Call call) {
    ReadOptions options = new ReadOptions(call, false);
    StreamId[] after = new StreamId[options.keys.size()];
    // Like Redis, look each key up for its id and again for its entries: a miss is announced twice.
    for (int i = 0; i < after.length; i++) {
      StreamValue stream = call.db().read(options.keys.get(i), StreamValue.TYPE);
      after[i] = startOf(stream, call.arg(options.firstId + i));
    }
    List<Section> sections = new ArrayList<>();
    for (int i = 0; i < after.length; i++) {
      byte[] key = options.keys.get(i);
      StreamValue stream = call.db().read(key, StreamValue.TYPE);
      StreamId id = after[i];
      int count = stream == null ? 0 : stream.entries().countAfter(id, options.limit);
      if (stream != null && count > 0) {
        sections.add(new Section(key, reply -> stream.entries().writeAfter(reply, id, count)));
      }
    }
    if (!sections.isEmpty() || !options.blocks()) {
      write(call.reply(), sections);
      return;
    }
    for (int i = 0; i < after.length && !call.isNested(); i++) {
      if (Ids.is(call.arg(options.firstId + i), '$')) {
        call.args()[options.firstId + i] = after[i].toBytes();
      }
    }
    call.block(
        FOR_ENTRY.onlyFor(key -> Interest.above(after[key])), options.keys, options.timeoutMillis);
  }

  /** The id after which {@code XREAD} starts. */
  private static StreamId startOf(@Nullable StreamValue stream, byte[] text) {
    if (Ids.is(text, '$')) {
      return stream == null ? StreamId.MIN : stream.lastId();
    }
    if (Ids.is(text, '+')) {
      return stream == null || stream.entries().size() == 0
          ? StreamId.MIN
          : stream.entries().lastId().previous();
    }
    if (Ids.is(text, '>')) {
      throw new ErrorReply(
          "ERR The > ID can be specified only when calling XREADGROUP using the GROUP <group>"
              + " <consumer> option.");
    }
    return Ids.exact(text);
  }

  private static void readGroup(Call call) {
    ReadOptions options = new ReadOptions(call, true);
    List<GroupRead> reads = new ArrayList<>(options.keys.size());
    for (int i = 0; i < options.keys.size(); i++) {
      reads.add(new GroupRead(call, options, i));
    }
    List<Section> sections = new ArrayList<>();
    for (GroupRead read : reads) {
      if (read.run()) {
        sections.add(new Section(read.key, read::writeTo));
      }
    }
    if (!sections.isEmpty() || !options.blocks()) {
      write(call.reply(), sections);
      return;
    }
    Interest interest = Interest.in(options.group).orAbove(StreamId.MIN);
    Blocking blocking = FOR_GROUP_ENTRY.onlyFor(key -> interest);
    call.block(
        options.claims() ? blocking : blocking.onlyIf(new HasNews(Bytes.text(options.group))),
        options.keys,
        options.timeoutMillis);
    if (options.claims()) {
      reads.stream().mapToLong(GroupRead::millisUntilClaim).min().ifPresent(call::retryAfter);
    }
  }

  /** Whether a group is behind its stream, or gone. */
  private record HasNews(String groupName) implements Predicate<Value> {
    @Override
    public boolean test(Value value) {
      StreamValue stream = (StreamValue) value;
      ConsumerGroup group = stream.group(Bytes.of(groupName));
      return group == null || group.lastDeliveredId().isBefore(stream.lastId());
    }
  }

  private static void write(ReplySink reply, List<Section> sections) {
    if (sections.isEmpty()) {
      reply.nullArray();
    } else if (reply.isResp3()) {
      reply.map(sections.size());
    } else {
      reply.array(sections.size());
    }
    for (Section section : sections) {
      if (!reply.isResp3()) {
        reply.array(2);
      }
      reply.bulk(section.key);
      section.entries.accept(reply);
    }
  }

  /** One stream's part of a reply, which must wait until the parts are counted. */
  private static final class Section {
    final byte[] key;
    final Consumer<ReplySink> entries;

    Section(byte[] key, Consumer<ReplySink> entries) {
      this.key = key;
      this.entries = entries;
    }
  }
}
