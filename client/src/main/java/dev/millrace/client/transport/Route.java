package dev.millrace.client.transport;

import java.util.List;

/** The way to one broker, or to a cluster. Any thread may call, unless a method says otherwise. */
interface Route extends Sender {
  /** A connection of its own, for one blocking call at a time. */
  Sender openLine();

  /** See {@link Transport#callEachShard}. */
  List<Response> callEachShard(Request request);

  /** Ends overdue calls, and makes lost connections anew. The loop calls it at every tick. */
  void tick();
}
