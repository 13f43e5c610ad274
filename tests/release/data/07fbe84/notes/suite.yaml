name: notes
private_text: {government_id: [078-05-1120], health: [asthma since 2019]}
