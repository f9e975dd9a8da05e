package dev.millrace.cluster.transfer;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.HashSlot;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.cluster.SlotOwnership;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.engine.LeaderSteps;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.cluster.catalog.Json;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;

/** Answers the {@link BackupCalls} on a replica. Any thread may call. */
public final class ShardBackups implements AutoCloseable {
  private static final int MAX_RUNNING = 4;

  private final Broker broker;
  private final Engine engine;
  private final LeaderSteps steps;
  private final Holds forwarding;
  private final Map<String, ImageStream> streams = new ConcurrentHashMap<>();

  public ShardBackups(Broker broker, Holds forwarding) {
    this.broker = broker;
    this.forwarding = forwarding;
    engine = broker.unwrap(Engine.class);
    steps = new LeaderSteps(engine);
  }

  /** By the name of the call. */
  public static Map<String, BiFunction<ShardBackups, String, byte[]>> handlers() {
    return Map.of(
        BackupCalls.HOLD, ShardBackups::hold,
        BackupCalls.FREEZE, ShardBackups::freeze,
        BackupCalls.RESUME, ShardBackups::resume,
        BackupCalls.KEEP, ShardBackups::keep,
        BackupCalls.READ, (shard, id) -> shard.stream(id).next(),
        BackupCalls.END, ShardBackups::end);
  }

  @Override
  public void close() {
    List.copyOf(streams.keySet()).forEach(this::end);
  }

  private byte[] hold(String id) {
    forwarding.hold(id);
    return Bytes.EMPTY;
  }

  private byte[] freeze(String id) {
    streams.values().removeIf(ImageStream::isForsaken);
    if (streams.size() >= MAX_RUNNING) {
      throw new ErrorReply("ERR " + MAX_RUNNING + " backups are running already");
    }
    Map<String, String> libraries = Libraries.of(broker);
    BitSet slots =
        steps.callCommitted(
            () -> {
              SlotOwnership ownership = engine.router().slots();
              if (ownership.isImporting()) {
                throw new ErrorReply("ERR an import is under way");
              }
              BitSet held = ownership.held();
              streams.put(id, ImageStream.start(engine, key -> held.get(HashSlot.of(key))));
              return held;
            });
    return Json.write(new BackupCalls.Image(slots.toByteArray(), libraries));
  }

  private byte[] resume(String id) {
    if (!forwarding.release(id)) {
      // A job may have left this shard before its moment, and reached another after that one's.
      throw new ErrorReply("TRYAGAIN The shards took too long to freeze their data");
    }
    return keep(id);
  }

  private byte[] keep(String id) {
    stream(id).keep();
    return Bytes.EMPTY;
  }

  private byte[] end(String id) {
    forwarding.release(id);
    ImageStream stream = streams.remove(id);
    if (stream == null) {
      return Bytes.EMPTY;
    }
    stream.close();
    return Longs.format(stream.keyCount());
  }

  private ImageStream stream(String id) {
    ImageStream stream = streams.get(id);
    if (stream == null) {
      throw new ErrorReply("TRYAGAIN The replica has given up this backup");
    }
    return stream;
  }
}
