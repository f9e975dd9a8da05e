package dev.millrace.client.internal.worker;

import java.util.List;
import java.util.Optional;

/** The user's handler, as a worker sees it. */
public interface DeliveryHandler {
  /** Runs the handler on those of the jobs that are not lost and whose payloads can be read. */
  void handle(List<Delivery> batch) throws Exception;

  /** The reason to record, if this failure of the handler rules out another attempt. */
  Optional<String> unrecoverableReason(Throwable failure);
}
