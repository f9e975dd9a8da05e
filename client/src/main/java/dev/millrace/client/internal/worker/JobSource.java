package dev.millrace.client.internal.worker;

import dev.millrace.client.transport.Transport;
import java.util.List;

/**
 * The queue that a worker takes its jobs from.
 *
 * @param keys those of its partitions; a plain queue has one
 */
public record JobSource(Transport transport, String name, List<String> keys) {}
