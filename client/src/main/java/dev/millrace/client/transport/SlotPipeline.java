package dev.millrace.client.transport;

import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The unanswered commands for one slot, which reach its leader in the order in which they were
 * given. Only the loop may call.
 *
 * <p>A new command that overtook one being redirected would reorder a group's jobs, so a refusal
 * holds back all that follow. They start again with one command alone, since a node that refuses
 * one may take the next, as when it has just been elected. A command that is already on its way
 * cannot be held back, so two commands that add to the same group are never under way together.
 */
final class SlotPipeline {
  private static final Set<String> TRANSIENT_ERRORS =
      Set.of(
          "MOVED",
          "ASK",
          "TRYAGAIN",
          "CLUSTERDOWN",
          "LOADING",
          "READONLY",
          MillraceException.UNREACHABLE);
  private static final Request ASKING = new Request("ASKING");
  private static final int PROMPT_REDIRECTIONS = 2;
  private static final long RETRY_MILLIS = 50;

  private final int slot;
  private final ClusterMap map;
  private final Function<Address, NodeConnection> links;
  private final ClientLoop loop;
  private final Runnable onEmpty;
  private final Deque<Call> waiting = new ArrayDeque<>();
  private final Deque<Call> sent = new ArrayDeque<>();
  private final Deque<Call> refused = new ArrayDeque<>();
  private final Set<String> sentGroups = new HashSet<>();

  /** The connection that the unanswered commands were sent on. */
  private @Nullable NodeConnection link;

  private @Nullable Address redirection;
  private boolean sendsAsking;
  private boolean mayPipeline;
  private boolean recovering;
  private boolean abandoned;
  private int redirections;
  private String lastError = "no reply came";
  private long progressNanos = System.nanoTime();

  SlotPipeline(
      int slot,
      ClusterMap map,
      Function<Address, NodeConnection> links,
      ClientLoop loop,
      Runnable onEmpty) {
    this.slot = slot;
    this.map = map;
    this.links = links;
    this.loop = loop;
    this.onEmpty = onEmpty;
  }

  void add(Call call) {
    waiting.add(call);
    advance();
  }

  /** Ends overdue calls, and leaves a silent node that has been replaced. Call it often. */
  void watch() {
    List.of(refused, sent, waiting).forEach(calls -> Call.expire(calls, lastError));
    while (!waiting.isEmpty() && waiting.element().isDone()) {
      waiting.remove();
    }
    if (link == null || sent.isEmpty()) {
      return;
    }
    if (System.nanoTime() - progressNanos > ClusterMap.SILENCE_NANOS) {
      if (map.isLedElsewhere(slot, link.address)) {
        link.close("it no longer leads its shard");
      } else {
        map.probe(link.address);
      }
    }
  }

  /** Fails every command, and sends none again. */
  void abandon() {
    for (Deque<Call> calls : List.of(refused, sent, waiting)) {
      while (!calls.isEmpty()) {
        calls.remove().outcome.completeExceptionally(MillraceException.closed());
      }
    }
    onEmpty.run();
    abandoned = true;
  }

  private void advance() {
    while (!recovering && !waiting.isEmpty() && (sent.isEmpty() || mayFollow(waiting.element()))) {
      Call call = waiting.remove();
      if (!call.isDone()) {
        send(call);
      }
    }
    if (!recovering && sent.isEmpty()) {
      onEmpty.run();
    }
  }

  private boolean mayFollow(Call call) {
    return mayPipeline && Collections.disjoint(sentGroups, call.request.groups);
  }

  private void send(Call call) {
    if (link == null || sent.isEmpty()) {
      NodeConnection next = links.apply(redirection != null ? redirection : map.leaderOf(slot));
      mayPipeline &= next.equals(link);
      link = next;
      progressNanos = System.nanoTime();
    }
    if (sendsAsking) {
      var unused = link.send(ASKING);
    }
    Address node = link.address;
    sent.add(call);
    sentGroups.addAll(call.request.groups);
    var unused =
        link.send(call).whenComplete((response, failure) -> answered(node, response, failure));
  }

  private void answered(Address node, Response response, @Nullable Throwable failure) {
    if (abandoned) {
      return;
    }
    Call call = sent.remove();
    call.request.groups.forEach(sentGroups::remove);
    progressNanos = System.nanoTime();
    if (failure instanceof MillraceException error && TRANSIENT_ERRORS.contains(error.code())) {
      refused.add(call);
      recovering = true;
      noteRefusal(node, error);
    } else if (failure != null) {
      call.outcome.completeExceptionally(failure);
    } else {
      mayPipeline = !sendsAsking;
      redirections = 0;
      call.outcome.complete(response);
    }
    if (!recovering) {
      redirection = null;
      sendsAsking = false;
      advance();
    } else if (sent.isEmpty()) {
      boolean prompt = redirection != null && redirections++ < PROMPT_REDIRECTIONS;
      loop.after(prompt ? 0 : RETRY_MILLIS, this::startAgain);
    }
  }

  private void noteRefusal(Address node, MillraceException error) {
    String line = String.valueOf(error.getMessage());
    lastError = error.isUnreachable() ? error.reason() : node + ": " + line;
    sendsAsking = error.code().equals("ASK");
    redirection = null;
    if (sendsAsking || error.code().equals("MOVED")) {
      String[] words = line.split(" ", 3);
      redirection = node.resolve(words[2]);
      if (!sendsAsking) {
        map.moved(Integer.parseInt(words[1]), redirection);
      }
    }
  }

  private void startAgain() {
    if (abandoned) {
      return;
    }
    map.refresh();
    while (!refused.isEmpty()) {
      waiting.addFirst(refused.removeLast());
    }
    recovering = false;
    mayPipeline = false;
    advance();
  }
}
