package dev.millrace.server.dashboard.internal;

import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.jobs.JobState;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Reads the jobs of Millrace's queues or of BullMQ's, so that the same views show both. A job is a
 * map with the fields of {@code JOB.GET}, which its receiver may change.
 */
interface JobSource {
  /** Names a job. */
  @SuppressWarnings("ArrayRecordComponent") // Addresses are never compared.
  record Address(byte[] queue, byte[] id) {
    static Address of(Request request) {
      return new Address(request.bytes("queue"), request.bytes("id"));
    }
  }

  static JobSource of(UserConnection caller, Request request) {
    return request.has("bullmq") ? new BullMqJobs(caller) : new NativeJobs(caller);
  }

  /** Sends its commands at once, and waits when it is asked. The map is empty for a missing job. */
  Supplier<Map<String, Reply>> find(Address job);

  /**
   * The jobs of a state, in the order of their running, or with the latest first if they have
   * finished.
   *
   * @param text what a job must contain, or empty for all
   */
  List<Listing.Part> jobs(byte[] queue, JobState state, byte[] text);

  /**
   * What a parent remembers of its children, even of those that are gone: their {@code queue},
   * {@code id}, {@code state} and any {@code error}. Those that have not completed come first.
   */
  List<Listing.Part> children(Address parent);

  /** The lines, or nil if the user may not read them. */
  Reply log(Address job);

  /** Maps with the fields of {@code JOB.HISTORY}, or nil if the user may not read them. */
  Object history(Address job);
}
