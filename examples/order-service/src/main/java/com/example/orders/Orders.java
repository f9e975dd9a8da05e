package com.example.orders;

import dev.millrace.client.JobClient;
import dev.millrace.client.JobOptions;
import dev.millrace.client.JobQueue;
import java.time.Duration;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** Takes orders and payments. Its jobs and cancellations commit or roll back with its SQL. */
@RestController
class Orders {
  private static final int CREDIT_CENTS = 100_000;

  private final JdbcTemplate jdbc;
  private final JobQueue<Mail> mail;
  private final JobQueue<Fulfilment.Step> fulfilment;
  private final Duration remindAfter;

  Orders(JdbcTemplate jdbc, JobClient jobs, @Value("${orders.remind-after}") Duration remindAfter) {
    this.jdbc = jdbc;
    this.mail = jobs.queue("mail", Mail.class);
    this.fulfilment = jobs.queue("fulfilment", Fulfilment.Step.class);
    this.remindAfter = remindAfter;
  }

  @Transactional
  @PutMapping("/orders/{id}")
  void place(@PathVariable String id, @RequestParam String customer, @RequestParam int cents) {
    jdbc.update("INSERT INTO orders VALUES (?, ?, ?, 'placed')", id, customer, cents);
    mail.add(new Mail(customer, "We have your order " + id));
    mail.add(
        new Mail(customer, "Please pay for order " + id),
        JobOptions.defaults().id("reminder-" + id).delay(remindAfter));

    // This comes last to show that a rollback takes the mails with it.
    String owed = "SELECT SUM(cents) FROM orders WHERE customer = ? AND status = 'placed'";
    if (jdbc.queryForObject(owed, Long.class, customer) > CREDIT_CENTS) {
      throw new ResponseStatusException(HttpStatus.PAYMENT_REQUIRED, "over the credit limit");
    }
  }

  @Transactional
  @PostMapping("/orders/{id}/payment")
  void pay(@PathVariable String id) {
    if (jdbc.update("UPDATE orders SET status = 'paid' WHERE id = ? AND status = 'placed'", id)
        == 0) {
      throw new ResponseStatusException(HttpStatus.CONFLICT, "no such order awaits payment");
    }
    mail.cancel("reminder-" + id);

    // The jobs of one group run one at a time, in order.
    String customer =
        jdbc.queryForObject("SELECT customer FROM orders WHERE id = ?", String.class, id);
    JobOptions inTurn = JobOptions.defaults().group(customer);
    fulfilment.add(new Fulfilment.Step(id, customer, "packed"), inTurn);
    fulfilment.add(new Fulfilment.Step(id, customer, "shipped"), inTurn);
  }

  @GetMapping("/orders/{id}")
  String status(@PathVariable String id) {
    return jdbc.queryForList("SELECT status FROM orders WHERE id = ?", String.class, id).stream()
        .findFirst()
        .orElseThrow(() -> new ResponseStatusException(HttpStatus.NOT_FOUND));
  }
}
