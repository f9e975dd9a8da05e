package com.example.orders;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.server.junit.MillraceServer;
import dev.millrace.spring.test.MillraceSpringTest;
import java.time.Duration;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.jdbc.core.JdbcTemplate;

// One test makes a listener fail, which would be logged.
@MillraceSpringTest(properties = "logging.level.dev.millrace.client=off")
class OrdersTest {
  @Autowired MillraceServer millrace;
  @Autowired Orders orders;
  @Autowired MailServer mailServer;
  @Autowired FailedMails failedMails;

  private final String customer = UUID.randomUUID() + "@example.org";

  @BeforeEach
  void reset(@Autowired JdbcTemplate jdbc) {
    jdbc.update("DELETE FROM orders");
    mailServer.setUp(true);
  }

  @Test
  void onlyAnOrderThatCommitsIsConfirmed() {
    assertThatThrownBy(() -> orders.place("1", customer, 1_000_000)).hasMessageContaining("limit");
    orders.place("2", customer, 100);

    millrace.runFor(Duration.ZERO);

    assertThat(mailServer.subjects(customer)).containsExactly("We have your order 2");
  }

  @Test
  void aReminderComesAfterADayUnlessTheOrderIsPaid() {
    orders.place("1", customer, 100);
    orders.place("2", customer, 100);
    orders.pay("1");

    millrace.runFor(Duration.ofHours(23));
    assertThat(mailServer.subjects(customer)).noneMatch(subject -> subject.contains("Please pay"));

    millrace.runFor(Duration.ofHours(1));
    assertThat(mailServer.subjects(customer))
        .filteredOn(subject -> subject.contains("Please pay"))
        .containsExactly("Please pay for order 2");
  }

  @Test
  void aCustomersOrdersAreFulfilledInTheOrderOfPayment() {
    orders.place("1", customer, 100);
    orders.place("2", customer, 100);
    orders.pay("2");
    orders.pay("1");

    millrace.runUntilIdle();

    assertThat(mailServer.subjects(customer))
        .filteredOn(subject -> subject.startsWith("Order"))
        .containsExactly(
            "Order 2 is packed", "Order 2 is shipped", "Order 1 is packed", "Order 1 is shipped");
  }

  @Test
  void theOfficeGetsAReportEachNight() {
    orders.place("1", customer, 100);
    int earlier = mailServer.subjects("office").size();

    // The night on which the clocks go back is an hour longer.
    millrace.runFor(Duration.ofHours(25));

    assertThat(mailServer.subjects("office"))
        .hasSizeGreaterThan(earlier)
        .endsWith("Unpaid orders: 1");
  }

  @Test
  void aMailThatUsesAllItsAttemptsCanBeReadAndReplayed() {
    mailServer.setUp(false);
    orders.place("1", customer, 100);

    millrace.runFor(Duration.ofMinutes(1));

    FailedMails.Failure failure =
        failedMails.list().stream()
            .filter(each -> each.mail().to().equals(customer))
            .findFirst()
            .orElseThrow();
    assertThat(failure.error()).contains("the mail server is down");

    mailServer.setUp(true);
    failedMails.replay(failure.id());
    millrace.runFor(Duration.ZERO);

    assertThat(mailServer.subjects(customer)).containsExactly("We have your order 1");
  }
}
