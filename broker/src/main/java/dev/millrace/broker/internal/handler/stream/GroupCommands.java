package dev.millrace.broker.internal.handler.stream;

import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.UPKEEP;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Declaration;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.stream.ConsumerGroup;
import dev.millrace.broker.internal.types.stream.GroupEditor;
import dev.millrace.broker.internal.types.stream.StreamConsumer;
import dev.millrace.broker.internal.types.stream.StreamId;
import dev.millrace.broker.internal.types.stream.StreamValue;
import org.jspecify.annotations.Nullable;

/** {@code XGROUP}: making, moving and removing groups and their consumers. */
final class GroupCommands {
  private static final Event CREATE = Streams.event("xgroup-create");
  private static final Event SET_ID = Streams.event("xgroup-setid");
  private static final Event DESTROY = Streams.event("xgroup-destroy");
  private static final Event DELETE_CONSUMER = Streams.event("xgroup-delconsumer");
  private static final int FIRST_OPTION = 5;

  private record Options(boolean mayCreateStream, long entriesRead) {}

  private GroupCommands() {}

  static void declare(CommandTable.Family streams) {
    Declaration group = streams.container("XGROUP").summary("Manages a stream's consumer groups.");
    group
        .subcommand("CREATE", -5, GroupCommands::create)
        .syntax("key group (id|$) [MKSTREAM] [ENTRIESREAD entries-read:int]")
        .summary("Adds a group that will be given the entries after an id.")
        .flags(WRITE, DENYOOM, UPKEEP)
        .keys(KeySpec.at(2, KeyUse.INSERT));
    group
        .subcommand("SETID", -5, GroupCommands::setId)
        .syntax("key group (id|$) [ENTRIESREAD entries-read:int]")
        .summary("Sets the id after which a group reads on.")
        .flags(WRITE)
        .keys(KeySpec.at(2, KeyUse.UPDATE));
    group
        .subcommand("DESTROY", 4, GroupCommands::destroy)
        .syntax("key group")
        .summary("Removes a group with its consumers and pending entries.")
        .flags(WRITE)
        .keys(KeySpec.at(2, KeyUse.DELETE));
    group
        .subcommand("CREATECONSUMER", 5, GroupCommands::createConsumer)
        .syntax("key group consumer")
        .summary("Adds a consumer to a group.")
        .flags(WRITE, DENYOOM, UPKEEP)
        .keys(KeySpec.at(2, KeyUse.INSERT));
    group
        .subcommand("DELCONSUMER", 5, GroupCommands::deleteConsumer)
        .syntax("key group consumer")
        .summary("Removes a consumer with its pending entries.")
        .flags(WRITE)
        .keys(KeySpec.at(2, KeyUse.DELETE));
  }

  private static void create(Call call) {
    Options options = options(call, true);
    StreamValue stream =
        options.mayCreateStream ? call.db().write(call.arg(2), StreamValue.TYPE) : stream(call);
    if (call.count() > FIRST_OPTION + 3) {
      throw Streams.subcommandSyntax(call);
    }
    StreamId id = Ids.is(call.arg(4), '$') ? null : Ids.exact(call.arg(4));
    if (stream == null) {
      stream = Streams.create(call, call.arg(2));
    } else if (stream.group(call.arg(3)) != null) {
      throw new ErrorReply("BUSYGROUP Consumer Group name already exists");
    }
    move(call, stream.createGroup(call.arg(3)), id, options, CREATE);
  }

  private static void setId(Call call) {
    Options options = options(call, false);
    GroupEditor editor = editor(call);
    if (call.count() > FIRST_OPTION + 2) {
      throw Streams.subcommandSyntax(call);
    }
    move(
        call, editor, Ids.is(call.arg(4), '$') ? null : Ids.bound(call.arg(4), 0), options, SET_ID);
  }

  /** Moves a group to an id, or to the stream's end if there is none. */
  private static void move(
      Call call, GroupEditor editor, @Nullable StreamId id, Options options, Event event) {
    StreamValue stream = editor.stream();
    editor.moveTo(
        id == null ? stream.lastId() : id, Math.min(options.entriesRead, stream.entriesAdded()));
    call.db().announce(call.arg(2), event);
    call.reply().ok();
  }

  private static void destroy(Call call) {
    boolean existed = stream(call).destroyGroup(call.arg(3));
    if (existed) {
      call.db().announce(call.arg(2), DESTROY);
    }
    call.reply().integer(existed ? 1 : 0);
  }

  private static void createConsumer(Call call) {
    boolean created = Streams.createConsumer(call, call.arg(2), editor(call), call.arg(4));
    call.reply().integer(created ? 1 : 0);
  }

  private static void deleteConsumer(Call call) {
    GroupEditor editor = editor(call);
    StreamConsumer consumer = editor.group().consumer(call.arg(4));
    if (consumer != null) {
      editor.deleteConsumer(call.arg(4));
      call.db().announce(call.arg(2), DELETE_CONSUMER);
    }
    call.reply().integer(consumer == null ? 0 : consumer.pending().size());
  }

  private static Options options(Call call, boolean creating) {
    boolean mayCreateStream = false;
    long entriesRead = ConsumerGroup.UNKNOWN;
    for (int position = FIRST_OPTION; position < call.count(); position++) {
      if (creating && call.is(position, "MKSTREAM")) {
        mayCreateStream = true;
      } else if (call.is(position, "ENTRIESREAD", 1)) {
        entriesRead = call.longArg(++position);
        if (entriesRead < ConsumerGroup.UNKNOWN) {
          throw new ErrorReply("ERR value for ENTRIESREAD must be positive or -1");
        }
      } else {
        throw Streams.subcommandSyntax(call);
      }
    }
    return new Options(mayCreateStream, entriesRead);
  }

  private static StreamValue stream(Call call) {
    StreamValue stream = call.db().write(call.arg(2), StreamValue.TYPE);
    if (stream == null) {
      throw new ErrorReply(
          "ERR The XGROUP subcommand requires the key to exist. Note that for CREATE you may want"
              + " to use the MKSTREAM option to create an empty stream automatically.");
    }
    return stream;
  }

  private static GroupEditor editor(Call call) {
    GroupEditor editor = stream(call).editGroup(call.arg(3));
    if (editor == null) {
      throw Streams.noGroup(call);
    }
    return editor;
  }
}
