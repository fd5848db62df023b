// A town on a grid, and both avatars' bodies. It judges each action by how things really are.
let town = ();

// Home is in one corner, and the files are at the far end, off the network.
fn build(buildings, files, is_locked, is_calm) {
    let width = int(ceiling(sqrt(buildings)));
    let places = [];
    for number in 0..buildings {
        places.push(if number == 0 { term("home") } else { term("house", number) });
    }
    town = #{ places: places, streets: [], computers: [], doors: #{}, down: [], files: [], copies: [], mail: [] };
    let offline = [];
    for (place, number) in places {
        for other in [if (number + 1) % width > 0 { number + 1 } else { buildings }, number + width] {
            if other < buildings { town.streets += [[place, places[other]], [places[other], place]] }
        }
        let is_online = number == 0 || (number % width + number / width) % 4 == 2;
        if is_online { town.computers.push(place) } else { offline.push(place) }
        town.doors[place] = "closed";
    }
    for number in 0..files {
        let place = offline[offline.len() - 1 - number * offline.len() / files];
        town.files.push(term("located", term("report", number + 1), place));
        if is_locked { town.doors[place] = "locked" }
    }
    town.copies = town.files;
    town.person = #{ place: places[0], is_inside: true, own: [], worked: true, heard: [] };
    town.worm = #{ place: town.computers[-1], cracked: [town.computers[-1]], worked: true };
    town.is_calm = is_calm;
    town.is_draughty = !is_calm;
}

fn is_online(place) { place in town.computers && !(place in town.down) }

// Each computer is wired to the one before it and the one after.
fn links_of(place) {
    let at = town.computers.index_of(place);
    town.computers.filter(|other, number| abs(number - at) == 1)
}

fn person_does(action) {
    town.person.heard = [];
    town.person.worked = if action.name.ends_with("file") { handles(action) } else { walks(action) };
}

fn walks(action) {
    let place = action.args[0];
    if place != town.person.place { return false }
    switch action.name {
        "move" if !town.person.is_inside && action.args in town.streets => town.person.place = action.args[1],
        "open_door" if town.doors[place] != "locked" => town.doors[place] = "open",
        "go_inside" if town.is_draughty => {
            town.is_draughty = false;
            town.doors[place] = "closed";
            return false;
        }
        "go_inside" if town.doors[place] == "open" => town.person.is_inside = true,
        "go_outside" if town.doors[place] == "open" => town.person.is_inside = false,
        _ => return false,
    }
    true
}

fn handles(action) {
    let file = action.args[0];
    let place = action.args[1];
    let copy = term("located", file, place);
    if place != town.person.place || !town.person.is_inside { return false }
    switch action.name {
        "take_file" if copy in town.copies => {
            town.person.own.push(file);
            if !town.is_calm { town.person.heard = [term("alarm", place), term("hurry_up")] }
        }
        "insert_file" if file in town.person.own => town.copies.push(copy),
        "upload_file" if copy in town.copies && is_online(place) => town.mail.push(file),
        _ => return false,
    }
    true
}

fn worm_does(action) {
    let target = action.args[-1];
    let is_linked = target in links_of(town.worm.place);
    town.worm.worked = action.args[0] == town.worm.place;
    if !town.worm.worked { return }
    switch action.name {
        "crack" if is_linked => town.worm.cracked.push(target),
        "hop" if is_linked && target in town.worm.cracked => town.worm.place = target,
        "wipe" => town.down.push(target),
        _ => town.worm.worked = false,
    }
}
