<doc id="forum">
<post>
Zoë Marsh left Malmö.
She missed her city.
</post>
</doc>
