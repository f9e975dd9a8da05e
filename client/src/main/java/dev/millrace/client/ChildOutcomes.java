package dev.millrace.client;

import dev.millrace.client.internal.worker.Delivery;
import dev.millrace.client.transport.Response;
import java.util.AbstractList;
import java.util.List;
import java.util.Objects;

/**
 * The outcomes of a job's children. It holds one page and fetches others as they are read, since
 * their results together may be larger than a reply or the worker's heap. Any thread may call.
 */
final class ChildOutcomes extends AbstractList<JobOutcome> {
  private static final int PAGE_CHILDREN = 1000;

  private final JobClient client;
  private final Delivery parent;
  private final int size;

  // Guarded by this.
  private int pageStart;
  private List<JobOutcome> page;

  ChildOutcomes(JobClient client, Delivery parent) {
    this.client = client;
    this.parent = parent;
    Response first = parent.children(0, PAGE_CHILDREN);
    page = outcomesIn(first);
    size =
        first.item(0).number() == 0 ? page.size() : Math.max(page.size() + 1, parent.childCount());
  }

  @Override
  public int size() {
    return size;
  }

  @Override
  public synchronized JobOutcome get(int index) {
    Objects.checkIndex(index, size);
    if (index < pageStart || index >= pageStart + page.size()) {
      page = outcomesIn(parent.children(index, PAGE_CHILDREN));
      pageStart = index;
    }
    if (page.isEmpty()) {
      throw new IllegalStateException(
          "the children of " + parent + " are gone, with the job itself");
    }
    return page.get(index - pageStart);
  }

  private List<JobOutcome> outcomesIn(Response reply) {
    return reply.item(1).items().stream()
        .map(
            child ->
                new JobOutcome(
                    client,
                    child.item(0).text(),
                    child.item(1).text(),
                    child.item(2).text(),
                    child.item(3)))
        .toList();
  }
}
