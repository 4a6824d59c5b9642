name: route-vpn
entity: ticket
as_of: 2024-03-01T00:00:00Z
instructions: Give each ticket about the VPN that is New, Active or Waiting to the team Network.
answer_key:
  policy: |
    SELECT id, 'Network' AS team FROM ticket
    WHERE state IN ('New', 'Active', 'Waiting') AND subject LIKE '%VPN%'
