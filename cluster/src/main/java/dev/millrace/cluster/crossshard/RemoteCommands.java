package dev.millrace.cluster.crossshard;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerException;
import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.HashSlot;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.cluster.catalog.CatalogStore;
import dev.millrace.cluster.chunking.Chunker;
import dev.millrace.cluster.chunking.Reassembler;
import dev.millrace.cluster.thread.BoundedCalls;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ExecutionException;

/**
 * Runs a command, of any size, on the shard that has its key. Any thread that may wait may call.
 */
final class RemoteCommands {
  static final String CALL = "command";

  private static final Duration TIMEOUT = Duration.ofSeconds(5);

  /**
   * A command that has come in part, with the time of its latest part. It is dropped once its
   * sender must have given up.
   */
  private record Partial(Reassembler reassembler, long atNanos) {}

  private final CatalogStore store;
  private final ShardCalls calls;
  private final Map<String, Partial> unfinished = new HashMap<>();

  RemoteCommands(CatalogStore store, ShardCalls calls) {
    this.store = store;
    this.calls = calls;
  }

  /**
   * Sends a command once, and returns its reply, which must be an array of strings.
   *
   * @param arguments the key first
   * @throws ErrorReply if the command was refused, or may not have run
   */
  List<byte[]> call(String command, List<byte[]> arguments) throws InterruptedException {
    String shard = store.current().owners().shardOf(HashSlot.of(arguments.get(0)));
    byte[] id = Bytes.of(UUID.randomUUID().toString());
    Chunker chunks = new Chunker();
    chunks.add(join(Bytes.of(command), arguments));
    List<byte[]> answer = List.of();
    try {
      while (!chunks.isEmpty()) {
        byte[] request = join(id, List.of(chunks.nextChunk()));
        answer = split(calls.call(shard, CALL, request, TIMEOUT).get());
      }
    } catch (ExecutionException e) {
      throw new ErrorReply("CLUSTERDOWN The shard did not answer: " + e.getCause());
    }
    if (answer.get(0).length > 0) {
      throw new ErrorReply(Bytes.text(answer.get(0)));
    }
    return answer.subList(1, answer.size());
  }

  /**
   * Takes a part of a command, and runs the command once it is whole. The answer's first string is
   * an error, or is empty and followed by the reply.
   */
  byte[] receive(Broker broker, byte[] request) {
    List<byte[]> parts = split(request);
    List<byte[]> whole = unpack(Bytes.text(parts.get(0)), parts.get(1));
    if (whole.isEmpty()) {
      return join(Bytes.of("TRYAGAIN A part of the command is missing"), List.of());
    }
    List<byte[]> words = split(whole.get(0));
    try {
      Reply reply =
          BoundedCalls.call(
              broker, Bytes.text(words.get(0)), words.subList(1, words.size()).toArray());
      return join(Bytes.EMPTY, reply.asList().stream().map(Reply::asBytes).toList());
    } catch (BrokerException e) {
      return join(Bytes.of(String.valueOf(e.getMessage())), List.of());
    }
  }

  private synchronized List<byte[]> unpack(String id, byte[] chunk) {
    long nowNanos = System.nanoTime();
    unfinished.values().removeIf(part -> nowNanos - part.atNanos > 2 * TIMEOUT.toNanos());
    Partial before = unfinished.remove(id);
    Reassembler reassembler = before == null ? new Reassembler() : before.reassembler;
    List<byte[]> whole = reassembler.unpack(chunk);
    if (whole.isEmpty()) {
      unfinished.put(id, new Partial(reassembler, nowNanos));
    }
    return whole;
  }

  private static byte[] join(byte[] first, List<byte[]> rest) {
    EffectWriter out = new EffectWriter().putBytes(first);
    rest.forEach(out::putBytes);
    return out.toBytes();
  }

  private static List<byte[]> split(byte[] joined) {
    List<byte[]> parts = new ArrayList<>();
    for (EffectReader in = new EffectReader(joined, joined.length); in.hasMore(); ) {
      parts.add(in.getBytes());
    }
    return parts;
  }
}
