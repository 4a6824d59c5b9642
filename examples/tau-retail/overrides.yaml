# What the recorded runs of tau2-bench's retail shop don't show of its tools: the refusals that no agent met,
# gift cards after a change of payment, and the calculator. README.md says where this comes from.
operations:
  - route: TOOL /calculate
    description: Work out an expression of numbers, + - * / and brackets, to two places.
    body: [{name: expression, kinds: [text], required: true}]
    refuse:
      - when: len(extract(body.expression, "([^0-9+*/(). -])")) > 0
        answer: {status: 400, raw: true, body: '"Error: Invalid characters in expression"'}
      - {when: calculate(body.expression) == nil, uncovered: the error for a malformed expression is not known}
    answer:
      status: 200
      raw: true
      body: string(format(round(calculate(body.expression), 2), "float"))

  - route: TOOL /find_user_id_by_email
    let:
      found: filter(records("users"), lower(.email) == lower(body.email))
      user: first(found)
    refuse:
      replace:
        - {when: user == nil, answer: {status: 400, raw: true, body: '"Error: User not found"'}}

  - route: TOOL /find_user_id_by_name_zip
    let:
      found: >-
        filter(records("users"), .address.zip == body.zip &&
        lower(.name.first_name) == lower(body.first_name) && lower(.name.last_name) == lower(body.last_name))
      user: first(found)
    refuse:
      replace:
        - {when: user == nil, answer: {status: 400, raw: true, body: '"Error: User not found"'}}

  - route: TOOL /get_user_details
    refuse:
      replace:
        - {when: user == nil, answer: {status: 400, raw: true, body: '"Error: User not found"'}}

  - route: TOOL /get_product_details
    refuse:
      replace:
        - {when: product == nil, answer: {status: 400, raw: true, body: '"Error: Product not found"'}}

  - route: TOOL /modify_user_address
    refuse:
      replace:
        - {when: user == nil, answer: {status: 400, raw: true, body: '"Error: User not found"'}}

  - route: TOOL /modify_pending_order_address
    refuse:
      replace:
        - {when: order == nil, answer: {status: 400, raw: true, body: '"Error: Order not found"'}}
        - when: '!(order.status contains "pending")'
          answer: {status: 400, raw: true, body: '"Error: Non-pending order cannot be modified"'}

  - route: TOOL /cancel_pending_order
    replace: true
    body:
      - {name: order_id, kinds: [text], required: true}
      - {name: reason, kinds: [text], required: true, schema: {description: '"no longer needed" or "ordered by mistake"'}}
    let:
      order: get("orders", body.order_id)
      user: get("users", order.user_id)
      paid: order.payment_history
    refuse:
      - {when: order == nil, answer: {status: 400, raw: true, body: '"Error: Order not found"'}}
      - when: order.status != "pending"
        answer: {status: 400, raw: true, body: '"Error: Non-pending order cannot be cancelled"'}
      - when: body.reason not in ["no longer needed", "ordered by mistake"]
        answer: {status: 400, raw: true, body: '"Error: Invalid reason"'}
    do:
      - each: paid
        when: user.payment_methods[item.payment_method_id].source == "gift_card"
        update: user
        set:
          payment_methods: >-
            let card = record.payment_methods[item.payment_method_id];
            with(record.payment_methods, card.id, with(card, "balance", card.balance + item.amount))
      - update: order
        set:
          status: '"cancelled"'
          cancel_reason: body.reason
          payment_history: 'concat(paid, map(paid, with(#, "transaction_type", "refund")))'
    answer: {status: 200, body: {value: order, view: order}}

  - route: TOOL /return_delivered_order_items
    replace: true
    body:
      - {name: order_id, kinds: [text], required: true}
      - {name: item_ids, kinds: [list], required: true, schema: {items: {type: string}}}
      - {name: payment_method_id, kinds: [text], required: true}
    let:
      order: get("orders", body.order_id)
      method: get("users", order.user_id).payment_methods[body.payment_method_id]
    refuse:
      - {when: order == nil, answer: {status: 400, raw: true, body: '"Error: Order not found"'}}
      - when: order.status != "delivered"
        answer: {status: 400, raw: true, body: '"Error: Non-delivered order cannot be returned"'}
      - {when: method == nil, answer: {status: 400, raw: true, body: '"Error: Payment method not found"'}}
      - when: method.source != "gift_card" && method.id != first(order.payment_history).payment_method_id
        answer: {status: 400, raw: true, body: '"Error: Payment method should be the original payment method"'}
      - when: 'any(partners(body.item_ids, order.items.item_id), # == nil)'
        answer: {status: 400, raw: true, body: '"Error: Some item not found"'}
    do:
      - update: order
        set:
          status: '"return requested"'
          return_items: sort(body.item_ids)
          return_payment_method_id: body.payment_method_id
    answer: {status: 200, body: {value: order, view: order}}

  - route: TOOL /exchange_delivered_order_items
    replace: true
    body:
      - {name: order_id, kinds: [text], required: true}
      - {name: item_ids, kinds: [list], required: true, schema: {items: {type: string}}}
      - {name: new_item_ids, kinds: [list], required: true, schema: {items: {type: string}}}
      - {name: payment_method_id, kinds: [text], required: true}
    let:
      order: get("orders", body.order_id)
      method: get("users", order.user_id).payment_methods[body.payment_method_id]
      lacking: 'find(body.item_ids, let id = #; count(body.item_ids, # == id) > count(order.items, .item_id == id))'
      olds: 'map(body.item_ids, slot(order.items, "item_id", #))'
      news: 'map(olds, get("products", .product_id).variants[body.new_item_ids[#index]] ?? nil)'
      unfit: 'place(map(news, .available == true), false)'
      difference: sum(news, .price) - sum(olds, .price)
    refuse:
      - {when: order == nil, answer: {status: 400, raw: true, body: '"Error: Order not found"'}}
      - when: order.status != "delivered"
        answer: {status: 400, raw: true, body: '"Error: Non-delivered order cannot be exchanged"'}
      - {when: lacking != nil, answer: {status: 400, raw: true, body: '"Error: Number of " + lacking + " not found."'}}
      - when: len(body.item_ids) != len(body.new_item_ids)
        answer: {status: 400, raw: true, body: '"Error: The number of items to be exchanged should match."'}
      - when: unfit != nil && news[unfit] == nil
        answer: {status: 400, raw: true, body: '"Error: Variant not found"'}
      - when: unfit != nil
        answer: {status: 400, raw: true, body: '"Error: New item " + body.new_item_ids[unfit] + " not found or available"'}
      - {when: method == nil, answer: {status: 400, raw: true, body: '"Error: Payment method not found"'}}
      - when: method.source == "gift_card" && method.balance < difference
        answer: {status: 400, raw: true, body: '"Error: Insufficient gift card balance to pay for the price difference"'}
    do:
      - update: order
        set:
          status: '"exchange requested"'
          exchange_items: sort(body.item_ids)
          exchange_new_items: sort(body.new_item_ids)
          exchange_payment_method_id: body.payment_method_id
          exchange_price_difference: difference
    answer: {status: 200, body: {value: order, view: order}}

  - route: TOOL /modify_pending_order_items
    replace: true
    body:
      - {name: order_id, kinds: [text], required: true}
      - {name: item_ids, kinds: [list], required: true, schema: {items: {type: string}}}
      - {name: new_item_ids, kinds: [list], required: true, schema: {items: {type: string}}}
      - {name: payment_method_id, kinds: [text], required: true}
    let:
      order: get("orders", body.order_id)
      user: get("users", order.user_id)
      method: user.payment_methods[body.payment_method_id]
      lacking: 'find(body.item_ids, let id = #; count(body.item_ids, # == id) > count(order.items, .item_id == id))'
      olds: 'map(body.item_ids, slot(order.items, "item_id", #))'
      news: 'map(olds, get("products", .product_id).variants[body.new_item_ids[#index]] ?? nil)'
      unfit: 'place(map(news, .available == true && .item_id != body.item_ids[#index]), false)'
      difference: sum(news, .price) - sum(olds, .price)
    refuse:
      - {when: order == nil, answer: {status: 400, raw: true, body: '"Error: Order not found"'}}
      - when: order.status != "pending"
        answer: {status: 400, raw: true, body: '"Error: Non-pending order cannot be modified"'}
      - {when: lacking != nil, answer: {status: 400, raw: true, body: '"Error: " + lacking + " not found"'}}
      - when: len(body.item_ids) != len(body.new_item_ids)
        answer: {status: 400, raw: true, body: '"Error: The number of items to be exchanged should match"'}
      - when: unfit != nil && body.item_ids[unfit] == body.new_item_ids[unfit]
        answer: {status: 400, raw: true, body: '"Error: The new item id should be different from the old item id"'}
      - when: unfit != nil && news[unfit] == nil
        answer: {status: 400, raw: true, body: '"Error: Variant not found"'}
      - when: unfit != nil
        answer: {status: 400, raw: true, body: '"Error: New item " + body.new_item_ids[unfit] + " not found or available"'}
      - {when: method == nil, answer: {status: 400, raw: true, body: '"Error: Payment method not found"'}}
      - when: method.source == "gift_card" && method.balance < difference
        answer: {status: 400, raw: true, body: '"Error: Insufficient gift card balance to pay for the new item"'}
    do:
      - when: method.source == "gift_card"
        update: user
        set:
          payment_methods: with(record.payment_methods, method.id, with(method, "balance", method.balance - difference))
      # The recorded shop gives every changed item the price and the options of the last new one.
      - each: 'map(body.item_ids, [#, body.new_item_ids[#index]])'
        update: order
        set:
          items: >-
            let at = place(record.items.item_id, item[0]);
            map(record.items, #index != at ? # :
            with(with(with(#, "item_id", item[1]), "price", last(news).price), "options", last(news).options))
      - update: order
        set:
          status: '"pending (item modified)"'
          payment_history: >-
            concat(record.payment_history, [{transaction_type: difference > 0 ? "payment" : "refund",
            amount: abs(difference), payment_method_id: method.id}])
    answer: {status: 200, body: {value: order, view: order}}

  - route: TOOL /modify_pending_order_payment
    replace: true
    body:
      - {name: order_id, kinds: [text], required: true}
      - {name: payment_method_id, kinds: [text], required: true}
    let:
      order: get("orders", body.order_id)
      user: get("users", order.user_id)
      method: user.payment_methods[body.payment_method_id]
      paid: first(order.payment_history)
      former: user.payment_methods[paid.payment_method_id]
    refuse:
      - {when: order == nil, answer: {status: 400, raw: true, body: '"Error: Order not found"'}}
      - when: '!(order.status contains "pending")'
        answer: {status: 400, raw: true, body: '"Error: Non-pending order cannot be modified"'}
      - {when: method == nil, answer: {status: 400, raw: true, body: '"Error: Payment method not found"'}}
      - when: len(order.payment_history) != 1 || paid.transaction_type != "payment"
        answer: {status: 400, raw: true, body: '"Error: There should be exactly one payment for a pending order"'}
      - when: method.id == former.id
        answer: {status: 400, raw: true, body: '"Error: The new payment method should be different from the current one"'}
      - when: method.source == "gift_card" && method.balance < paid.amount
        answer: {status: 400, raw: true, body: '"Error: Insufficient gift card balance to pay for the order"'}
    do:
      - when: method.source == "gift_card"
        update: user
        set:
          payment_methods: with(record.payment_methods, method.id, with(method, "balance", method.balance - paid.amount))
      - when: former.source == "gift_card"
        update: user
        set:
          payment_methods: with(record.payment_methods, former.id, with(former, "balance", former.balance + paid.amount))
      - update: order
        set:
          payment_history: '[paid, with(paid, "payment_method_id", method.id), with(paid, "transaction_type", "refund")]'
    answer: {status: 200, body: {value: order, view: order}}
